// What a pool calls things. Games without scores and votes have no teams, and no home or away.

const SPORT = { team: "team", home: "home", away: "away", hasVenues: true };

/** `pool` is the answer of /api/pool, if there is one yet. */
export function wordsFor(pool) {
  if (!pool?.results || (pool.has_scores && pool.has_home_sides)) return SPORT;
  return { team: pool.has_scores ? "team" : "competitor", home: "first", away: "second", hasVenues: false };
}

/** The models that have something to say. */
export function modelsOf({ models, idle_models }) {
  const active = models.filter((model) => !idle_models.includes(model));
  return active.length ? active : models;
}
