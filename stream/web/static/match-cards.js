// How a match is shown in a list, whether it is between two teams or any sides of players.

import { h } from "./dom.js";
import { count, day, ordinal, percent } from "./format.js";
import { card, crest, named } from "./parts.js";

const SHOWN_SIDES = 3;
const SHOWN_CRESTS = 3;
const REACH = 24;
const PAIR = ["home", "away"];

export const isField = (match) => match.sides?.length > 2;
export const sideName = (players) => players.join(" / ");

/** Each with its `players` and, in a result, its `place` from 1 and any `score`. A field's best come first. */
export function sidesOf(match) {
  const winner = match.outcome ?? (match.home_score == null ? null : ["away", "draw", "home"][Math.sign(match.home_score - match.away_score) + 1]);
  if (!match.sides) return PAIR.map((side) => ({ players: [match[side]], score: match[`${side}_score`], place: winner && ([side, "draw"].includes(winner) ? 1 : 2) }));
  // An event has places or scores as its writer gave them. A list has places from 1.
  const worth = (side) => (side.place == null ? side.score : -side.place);
  const placeOf = (side) => (worth(side) == null ? null : 1 + match.sides.filter((other) => worth(other) > worth(side)).length);
  const sides = match.side_count ? match.sides : match.sides.map((side) => ({ ...side, place: placeOf(side) }));
  return isField(match) ? sides.toSorted((a, b) => a.place - b.place || b.p_win - a.p_win) : sides;
}

/** The two scores, or else W, D or L for each side. */
export const marks = (sides) => sides.map((side, at) => side.score ?? (side.place > 1 ? "L" : sides[1 - at].place > 1 ? "W" : "D"));

export const crests = (players) => h("span.crests", players.slice(0, SHOWN_CRESTS).map(crest));

export const namedSide = ({ players }) =>
  players.length === 1 ? named(players[0]) : h("span.team", crests(players), h("bdi", { title: sideName(players) }, sideName(players)));

export const playerLinks = (page, players) =>
  h("span.players", { title: sideName(players) }, players.map((team, at) =>
    [at > 0 && " / ", h("a", { href: page.link("team", { team, as_of: page.params.as_of, known_at: page.params.known_at }) }, h("bdi", team))]));

const sideCount = (match) => match.side_count ?? match.sides.length;

export function versus(match) {
  const sides = sidesOf(match);
  const [names, isPlayed] = [sides.map((side) => h("bdi", sideName(side.players))), sides[0].place != null];
  if (!isField(match)) return [names[0], isPlayed ? ` ${marks(sides).join(" – ")} ` : " v ", names[1]];
  const listed = names.slice(0, SHOWN_SIDES).map((name, at) => [at > 0 && ", ", isPlayed && `${ordinal(sides[at].place)} `, name]);
  return [listed, sideCount(match) > SHOWN_SIDES && ` and ${count(sideCount(match) - SHOWN_SIDES)} more`];
}

/** `before` holds the chances that the bar moves from. */
export function chances({ words }, now, before = now) {
  const outcomes = ["home", "draw", "away"];
  return h(".chances",
    h(".split", outcomes.map((side) => h(`i.${side}`, { "--share": now[`p_${side}`], "--was": before[`p_${side}`] }))),
    h(".shares", outcomes.map((side) => h("span", h("b", percent(now[`p_${side}`])), ` ${words[side] ?? side}`))));
}

const line = (side, figure, isBeaten) => h(`.side.${isBeaten ? "beaten" : ""}`, namedSide(side), h("b", figure));
const when = (match, tag) => h(".when", [day(match.played_at), isField(match) && ` · ${count(sideCount(match))} sides`], tag);

export function resultCard(page, match) {
  const sides = sidesOf(match).slice(0, 2);
  const figures = isField(match) ? sides.map((side) => ordinal(side.place)) : marks(sides);
  return h("a.result", { href: page.matchLink(match) },
    when(match, match.revision > 0 && h("span.tag", "Corrected")), sides.map((side, at) => line(side, figures[at], side.place > 1)));
}

export const fixtureCard = (page, match) =>
  h("a.fixture", { href: page.matchLink(match) }, when(match), isField(match)
    ? sidesOf(match).slice(0, SHOWN_SIDES).map((side) => line(side, percent(side.p_win)))
    : [h(".sides", sidesOf(match).map(namedSide)), chances(page, match)]);

export const playingTag = ({ minute }) => h("span.tag.playing", minute == null ? "In play" : `In play · ${Math.round(minute)}′`);

/** A feed of scores may have ids of its own. */
export const isLiveScoreOf = (live, fixture) =>
  PAIR.every((side) => live[side] === fixture[side]) && (live.match_id === fixture.match_id || day(live.played_at) === day(fixture.played_at));

/** The next fixtures, but for those in play. */
export async function notStarted(page, limit) {
  const [fixtures, live] = await Promise.all(["fixtures", "live"].map((path) => page.read(path, { limit: REACH })));
  return fixtures.rows.filter((fixture) => !live.rows.some((row) => isLiveScoreOf(row, fixture))).slice(0, limit);
}

/** A card of the matches in play, while there are any. */
export function inPlay(page, limit, isPast = () => false) {
  let earlier = new Map();
  const key = (match) => JSON.stringify([match.match_id, match.source]);
  const liveCard = (match) => h("a.fixture", { href: page.matchLink(match) },
    h(".when", playingTag(match), h("bdi.clipped", match.source)),
    sidesOf(match).map((side) => line(side, side.score)), chances(page, match, earlier.get(key(match))));
  return page.panel(() => (isPast() ? { rows: [] } : page.read("live", { limit })), ({ rows, total }) => {
    const cards = rows.map(liveCard);
    earlier = new Map(rows.map((match) => [key(match), match]));
    return rows.length > 0 && card("In play", h(".tiles.in-play", cards), total > limit && h("small", `The first ${limit} of ${count(total)}`));
  }, { lines: 0 });
}
