// One match, or any pairing: its chances, its scorelines and what it moved.

import { h } from "../dom.js";
import { capital, count, day, digitsFor, fixed, modelName, percent } from "../format.js";
import { card, chances, change, crest, empty, facts, grid, layout, score } from "../parts.js";

const MOST_CELLS = 7;

export default function match(page) {
  const { id, home, away, neutral } = page.params;
  const load = () => id != null
    ? page.read("match", { match_id: id })
    : page.read("forecast", { home, away, neutral: Boolean(neutral) }).then((forecast) => ({ event: { neutral }, forecast, effects: [] }));
  return layout(
    page.panel(load, (report) => scoreboard(page, report), { lines: 3, onError: () => h("h1", "Match") }),
    page.panel(load, (report) => details(page, report), { lines: 9 }));
}

function scoreboard(page, { event, forecast }) {
  if (!forecast) return h("h1", "Match ", h("bdi", event.match_id));
  const side = (team) => h("a.contender", { href: page.link("team", { team }) }, crest(team), h("bdi", team));
  const isPlayed = event.type === "result";
  const setting = [event.competition, event.played_at ? day(event.played_at) : "If they met now", event.neutral && page.words.hasVenues && "Neutral venue"];
  const action = (label) => h("a.button", { href: page.link("enter", { id: event.match_id }) }, label);
  return h(".scoreboard",
    h("p.eyebrow", setting.filter(Boolean).join(" · ")),
    h("h1", side(forecast.home), h("span.score", isPlayed ? `${score(event, "home")} – ${score(event, "away")}` : "v"), side(forecast.away)),
    h(".actions",
      isPlayed && event.revision > 0 && h("span.tag", "Corrected"),
      event.shootout && h("span.tag", `Shootout won by the ${page.words[event.shootout]} side`),
      event.type && action(isPlayed ? "Correct or void" : "Enter the result"),
      event.type === "fixture" && action("Postpone or void")));
}

function details(page, { event, forecast, effects }) {
  if (!forecast) {
    return card(null, empty("This match does not count", "It has been voided, and the ratings are as if it had never been played.",
      h("a.button", { href: page.link("enter", { id: event.match_id }) }, "Bring it back")));
  }
  const { scorelines, models, model } = forecast;
  const byModel = Object.entries(models).filter(([name]) => !page.pool.idle_models.includes(name)).map(([name, of]) => [
    [modelName(name), name === model && h("span.tag.good", { title: "The forecast above comes from this" }, "Shown")],
    ...[of.p_home, of.p_draw, of.p_away].map((chance) => percent(chance)),
  ]);
  const moved = effects.filter((effect) => page.models.includes(effect.model)).map((effect) => {
    const digits = digitsFor(effect.home_after);
    const cell = (side) => [fixed(effect[`${side}_after`], digits), " ", change(effect[`${side}_after`] - effect[`${side}_before`], digits + 1)];
    return [modelName(effect.model), cell("home"), cell("away")];
  });
  const [home, away] = [[capital(page.words.home), "number"], [capital(page.words.away), "number"]];
  const isScored = scorelines || page.details?.has_scores;
  return h(isScored ? ".columns.even" : "div",
    isScored && card("Scorelines", scorelines ? heatMap(forecast, event) : empty("No scorelines", "They need a model of scores, such as Poisson, and earlier results with scores.")),
    h(".stack",
      card(event.type === "result" ? "The forecast before the match" : "Forecast", [
        h(".inset.large", chances(page, forecast)),
        grid([["Model", "name"], home, ["Draw", "number"], away], byModel),
        forecast.notes.map((note) => h("p.note", note)),
      ]),
      scorelines && card("Scoring", h(".inset", facts([
        ["Expected", `${fixed(scorelines.home_goals, 1)} – ${fixed(scorelines.away_goals, 1)}`],
        ["Likeliest", `${scorelines.likeliest[0].home} – ${scorelines.likeliest[0].away}`],
        ["Both score", percent(scorelines.p_both_score)],
      ]))),
      moved.length > 0 && card("Ratings after it", grid([["Model", "name"], home, away], moved))));
}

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

function heatMap({ home, away, scorelines: { grid: cells, home_from, away_from } }, event) {
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const rows = bands(cells.map(sum), home_from);
  const columns = bands(cells[0].map((_, j) => sum(cells.map((row) => row[j]))), away_from);
  const shares = rows.map((row) => columns.map((column) => sum(row.of(cells).flatMap(column.of))));
  const peak = Math.max(...shares.flat());
  const body = rows.map((row, i) => h("tr", h("th", { scope: "row" }, row.label), columns.map((column, j) => {
    const [heat, happened] = [shares[i][j] / peak, row.has(event.home_score) && column.has(event.away_score)];
    const title = `${row.label} to ${column.label}: ${percent(shares[i][j], 1)}${happened ? ", the result" : ""}`;
    return h(`td.${happened ? "happened" : ""}.${heat > 0.72 ? "hot" : ""}`, { "--heat": heat, title }, shares[i][j] >= 0.0005 ? fixed(100 * shares[i][j], 1) : "·");
  })));
  return [
    h(".heat", h("bdi.across", away), h("bdi.along", home),
      h("table", h("thead", h("tr", h("td"), columns.map((column) => h("th", { scope: "col" }, column.label)))), h("tbody", body))),
    h("p.note", "The chance of each score, in per cent.", event.home_score != null && " The ring marks the result."),
  ];
}
