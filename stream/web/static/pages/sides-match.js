// One match between sides of players: each side's chance, its place, and what it moved.

import { send } from "../api.js";
import { h } from "../dom.js";
import { count, day, digitsFor, fixed, modelName, percent } from "../format.js";
import { card, change, grid, modelSwitch, notify, teamLink } from "../parts.js";
import { inOrder, sidesSummary } from "../sides.js";

const MOST_ROWS = 200;

export function sidesScoreboard(page, report) {
  const { event } = report;
  const setting = [event.competition, day(event.played_at)].filter(Boolean).join(" · ");
  return h(".scoreboard", h("p.eyebrow", setting), h("h1.sided", sidesSummary(event)),
    h(".actions", event.revision > 0 && h("span.tag", "Corrected"), repairButton(page, report)));
}

/** Voids the match, or brings it back. Its sides are corrected by posting or publishing them again. */
export function repairButton(page, { event, last, version, next_revision }) {
  const isVoid = event.type === "void";
  const repair = { pool: page.pool.pool, match_id: event.match_id, revision: next_revision, by_hand: true, if_version: version };
  const onclick = () => (isVoid || confirm("Void this match? It will stop counting for the ratings."))
    && send("events", isVoid ? { ...last, ...repair, recorded_at: undefined } : { type: "void", ...repair }).then(
      () => notify(isVoid ? "The match is back." : "The match is void."), (problem) => notify(problem.message));
  return h("button.button", { type: "button", onclick }, isVoid ? "Bring it back" : "Void the match");
}

export function sidesDetails(page, { event, forecast, changes }) {
  const isPlayed = event.type === "result";
  const moved = new Map(changes.filter(({ model }) => model === page.model).map((one) => [one.team, one]));
  const sides = inOrder(event.sides.map((side, index) => ({ ...side, ...forecast?.sides[index] })));
  const placeOf = (side) => 1 + sides.findIndex((other) => other.place === side.place && other.score === side.score);
  const rating = ({ before, after }) => [fixed(after, digitsFor(after)), " ", change(after - before, digitsFor(after) + 1)];
  const shown = (columns) => columns.filter((_, index) => [isPlayed, true, sides[0].score != null, forecast, forecast, moved.size][index]);
  const rows = sides.slice(0, MOST_ROWS).map((side) => shown([
    h("b", placeOf(side)),
    side.players.map((player) => h(".player", teamLink(page, player))),
    side.score,
    forecast && percent(side.p_win, 1),
    forecast && fixed(side.expected_place, 1),
    side.players.map((player) => moved.has(player) && h(".player", rating(moved.get(player)))),
  ]));
  const columns = [["#", "rank"], ["Side", "name"], ["Score", "number"], ["To win", "number"], ["Expected place", "number.wide"], ["Rating after", "number"]];
  return card(isPlayed ? "The result, and the forecast before it" : "Forecast", [
    grid(shown(columns), rows),
    h("p.note", sides.length > MOST_ROWS && `The first ${MOST_ROWS} of ${count(sides.length)} sides. `,
      forecast ? `Forecast by ${modelName(forecast.model)}.` : "None of this pool's models rates sides of players.",
      forecast?.p_draw != null && ` The chance of a draw is ${percent(forecast.p_draw, 1)}.`),
  ], isPlayed && modelSwitch(page));
}
