// A match between sides of players: each side's chances, and each player's ratings.

import { h } from "../dom.js";
import { capital, digitsFor, fixed, modelName, ordinal, percent } from "../format.js";
import { playerLinks, sidesOf } from "../match-cards.js";
import { change, grid, teamLink } from "../parts.js";

/** The forecast has the sides in the event's order, and their names after aliases. */
export function sidesTable(page, forecast, event) {
  const given = (event ?? forecast).sides.map((side, at) => ({ ...side, ...forecast.sides[at] }));
  const sides = sidesOf({ sides: given });
  const columns = [
    sides[0].place != null && [["Place", "quiet"], (side) => ordinal(side.place)],
    [["Side", "name.lineups"], (side) => playerLinks(page, side.players)],
    sides[0].score != null && [["Score", "number"], (side) => side.score],
    [["To win", "number.strong"], (side) => percent(side.p_win)],
    [["", "meter.wide"], (side) => h(".gauge", { "--at": side.p_win }, h("i"))],
    sides.length > 2 && [["Expected", "number.wide", "Expected place"], (side) => fixed(side.expected_place, 1)],
  ].filter(Boolean);
  return [
    grid(columns.map(([head]) => head), sides.map((side) => columns.map(([, cell]) => cell(side)))),
    h("p.note", `By the ${modelName(forecast.model)} model.`,
      forecast.p_draw >= 0.005 && ` A draw has ${percent(forecast.p_draw)}.`,
      forecast.newcomers.length > 0 && [" Counted as new: ", h("bdi", forecast.newcomers.join(", ")), "."]),
  ];
}

export function playerEffects(page, effects) {
  const models = [...new Set(effects.map((effect) => effect.model))];
  const cell = ({ before, after }) => [fixed(after, digitsFor(after)), " ", change(after - before, digitsFor(after) + 1)];
  const rows = [...Map.groupBy(effects, (effect) => effect.team)].map(([team, own]) => [teamLink(page, team), ...own.map(cell)]);
  return grid([[capital(page.words.team), "name"], ...models.map((model) => [modelName(model), "number"])], rows);
}
