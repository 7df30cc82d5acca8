// The chance of each score, as a heat map.

import { h } from "../dom.js";
import { count, fixed, percent } from "../format.js";
import { heatCell } from "../parts.js";

const MOST_CELLS = 7;

/** Groups of consecutive scores that hold nearly all the chance; single scores in football. */
function bands(chanceOf, from) {
  const peak = Math.max(...chanceOf);
  const first = chanceOf.findIndex((chance) => chance >= peak / 50);
  const length = chanceOf.findLastIndex((chance) => chance >= peak / 50) - first + 1;
  const size = length <= MOST_CELLS + 2 ? 1 : Math.ceil(length / MOST_CELLS);
  return Array.from({ length: Math.min(MOST_CELLS, Math.max(5, Math.ceil(length / size))) }, (_, band) => {
    const [start, low] = [first + band * size, from + first + band * size];
    const label = size > 1 ? `${count(low)}–${count(low + size - 1)}` : count(low);
    return { label, of: (values) => values.slice(start, start + size), has: (goals) => goals != null && goals >= low && goals < low + size };
  });
}

export function heatMap({ home, away, scorelines: { grid: cells, home_from, away_from } }, event) {
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const rows = bands(cells.map(sum), home_from);
  const columns = bands(cells[0].map((_, j) => sum(cells.map((row) => row[j]))), away_from);
  const shares = rows.map((row) => columns.map((column) => sum(row.of(cells).flatMap(column.of))));
  const peak = Math.max(...shares.flat());
  const body = rows.map((row, i) => h("tr", h("th", { scope: "row" }, row.label), columns.map((column, j) => {
    const [heat, happened] = [shares[i][j] / peak, row.has(event.home_score) && column.has(event.away_score)];
    const title = `${row.label} to ${column.label}: ${percent(shares[i][j], 1)}${happened ? ", the result" : ""}`;
    return heatCell(happened ? "td.happened" : "td", heat, title, shares[i][j] >= 0.0005 ? fixed(100 * shares[i][j], 1) : "·");
  })));
  return [
    h(".heat", h("bdi.across", away), h("bdi.along", home),
      h("table", h("thead", h("tr", h("td"), columns.map((column) => h("th", { scope: "col" }, column.label)))), h("tbody", body))),
    h("p.note", "The chance of each score, in per cent.", event.home_score != null && " The ring marks the result."),
  ];
}
