// What a pool calls things. Games without scores and votes have no teams, and no home or away.

const SPORT = { team: "team", home: "home", away: "away", hasVenues: true };
const TURNS = { home: "first", away: "second", hasVenues: false };

/** Fitted to all results at once, so it has no rating after each match. */
export const FITTED = "bradley-terry";

/** `pool` is the answer of /api/pool, if there is one yet. */
export function wordsFor(pool) {
  if (pool?.has_sides) return { ...TURNS, team: "player" };
  if (pool?.is_chess) return { team: "player", home: "White", away: "Black", hasVenues: false };
  if (!pool?.results || (pool.has_scores && pool.has_home_sides)) return SPORT;
  return { ...TURNS, team: pool.has_scores ? "team" : "competitor" };
}

/** The models that have something to say. */
export function modelsOf({ models, idle_models }) {
  const active = models.filter((model) => !idle_models.includes(model));
  return active.length ? active : models;
}
