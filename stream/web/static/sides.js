// Matches between sides of players, which have `sides` in place of `home` and `away`.

import { h } from "./dom.js";
import { count, percent } from "./format.js";

const MOST_LINES = 3;

export const sideName = (side) => side.players.join(" / ");

/** Best first. An event may give only scores, and a fixture gives neither. */
export const inOrder = (sides) =>
  sides.toSorted((a, b) => (a.place ?? 0) - (b.place ?? 0) || (b.score ?? 0) - (a.score ?? 0) || (b.p_win ?? 0) - (a.p_win ?? 0));

export function sidesSummary({ sides, side_count = sides.length, type }) {
  const [first, second] = inOrder(sides);
  if (side_count > 2) return [h("bdi", sideName(first)), ` and ${count(side_count - 1)} others`];
  const isTie = first.place === second.place && first.score === second.score;
  const between = first.score != null ? ` ${first.score} – ${second.score} ` : type === "fixture" ? " v " : isTie ? " drew with " : " beat ";
  return [h("bdi", sideName(first)), between, h("bdi", sideName(second))];
}

/** The leading sides of a result, or the favourites of a fixture. `named` draws a name. */
export function sideLines({ sides, side_count }, named) {
  const shown = inOrder(sides).slice(0, side_count > MOST_LINES ? MOST_LINES - 1 : MOST_LINES);
  const figure = (side) => (side.p_win != null ? percent(side.p_win) : side.score ?? `#${side.place}`);
  return [
    shown.map((side) => h(`.side.${side.place > 1 ? "beaten" : ""}`, named(sideName(side)), h("b", figure(side)))),
    side_count > shown.length && h(".side.beaten", h("small", `and ${count(side_count - shown.length)} more`)),
  ];
}
