// How good the forecasts have been, and whether 30% has meant 30%.

import { h, svg } from "../dom.js";
import { capital, day, fixed, modelName, percent, plural } from "../format.js";
import { card, empty, failure, field, grid, layout, modelSwitch } from "../parts.js";
import { FITTED } from "../words.js";

const [SIZE, LEFT, EDGE] = [300, 46, 14];
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const OF_TWO_SIDES = {
  log_loss: ["Log-loss", "number.strong"], rps: ["RPS", "number.wide", "Ranked probability score"], brier: ["Brier", "number.wide"], accuracy: ["Right", "number"],
};
const OF_FIELDS = { pair_log_loss: ["Pairs", "number.strong"], winner_log_loss: ["Winner", "number"], accuracy: ["Right", "number.wide"] };

export default function accuracy(page) {
  const { params } = page;
  const load = () => page.read("backtest", { from: params.from, until: params.until });
  const onError = (problem, retry) => (problem.status === 422 ? empty("No forecasts to score", problem.message) : failure(problem, retry));
  const date = (label, name) => field(label, name, {
    type: "date", value: params[name],
    onchange: ({ target }) => page.choose({ [name]: target.value }),
  });
  const lead = page.models.includes(FITTED) ? "Bradley–Terry forecast each match from a fit that had not seen it, and the others from earlier results only."
    : "Each match was forecast from earlier results only, and then scored.";
  const chosen = (bins) => bins.filter((bin) => bin.model === page.model);
  return layout(
    { eyebrow: page.pool.pool, title: "Forecast accuracy", lead },
    h(".columns.even",
      card("Calibration", page.panel(load, (data) => calibration(page.words, chosen(data.calibration)), { lines: 9, onError }), modelSwitch(page)),
      card("Scores", [h(".inset.row", date("From", "from"), date("Before", "until")), page.panel(load, (data) => scores(page, data), { onError })])));
}

function scores(page, { scores: all, first_match, last_match }) {
  const rows = all.filter((row) => !page.pool.idle_models.includes(row.model));
  const hasFields = rows.some((row) => row.winner_log_loss !== row.pair_log_loss);
  const measures = hasFields ? OF_FIELDS : OF_TWO_SIDES;
  // A model that skips the matches between sides has had an easier or a harder test.
  const most = Math.max(...rows.map((row) => row.matches));
  const isPartial = (row) => row.matches < most;
  const [main] = Object.keys(measures);
  const best = Math.min(...rows.filter((row) => !isPartial(row)).map((row) => row[main] ?? Infinity));
  const cell = (row, name) => (row[name] == null ? "–" : name === "accuracy" ? percent(row[name], 1) : fixed(row[name], 3));
  return [
    grid([["Forecaster", "name"], ...Object.values(measures)], rows.map((row) => [
      [modelName(row.model), isPartial(row) ? h("span.tag.quiet", plural(row.matches, "match", "matches")) : row[main] === best && h("span.tag.good", "Best")],
      ...Object.keys(measures).map((name) => cell(row, name)),
    ])),
    h("p.note", `${plural(most, "match", "matches")}${+new Date(last_match) ? `, ${day(first_match)} to ${day(last_match)}` : ""}. Lower losses are better. `,
      hasFields ? "“Pairs” is the log-loss on which of any two sides came ahead, and “Winner” that on who won. “Right” covers matches of two sides."
        : "Base rates know only how often each outcome has happened."),
  ];
}

function calibration(words, bins) {
  if (!bins.length) return empty("This model forecast none of these matches");
  const names = { home: `${capital(words.home)} win`, draw: "Draw", away: `${capital(words.away)} win`, win: "Win among many" };
  const [x, y] = [(p) => LEFT + p * SIZE, (p) => EDGE + (1 - p) * SIZE];
  const most = Math.max(...bins.map((bin) => bin.matches));
  const dots = bins.toSorted((a, b) => b.matches - a.matches).map((bin) =>
    svg("circle", { class: bin.outcome, cx: x(bin.forecast), cy: y(bin.observed), r: 2.5 + 8 * Math.sqrt(bin.matches / most) },
      svg("title", `${names[bin.outcome]}: given ${percent(bin.forecast)}, happened ${percent(bin.observed)}, over ${plural(bin.matches, "forecast")}`)));
  const rules = TICKS.map((p) => [
    svg("path", { class: "rule", d: `M${x(0)} ${y(p)}H${x(1)}M${x(p)} ${y(0)}V${y(1)}` }),
    svg("text", { x: x(0) - 6, y: y(p) + 3, "text-anchor": "end" }, percent(p)),
    svg("text", { x: x(p), y: y(0) + 14, "text-anchor": "middle" }, percent(p)),
  ]);
  return [
    svg("svg", { class: "calibration", viewBox: `0 0 ${x(1) + EDGE} ${y(0) + 34}`, role: "img", "aria-label": "Forecast chances against how often they came true" },
      rules, svg("path", { class: "ideal", d: `M${x(0)} ${y(0)}L${x(1)} ${y(1)}` }), dots,
      svg("text", { x: x(0.5), y: y(0) + 30, "text-anchor": "middle" }, "Chance given"),
      svg("text", { transform: `translate(9 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" }, "How often it happened")),
    h(".key", Object.entries(names).filter(([outcome]) => bins.some((bin) => bin.outcome === outcome)).map(([side, label]) => h("span", h(`i.${side}`), label))),
    h("p.note", "Honest forecasts lie on the diagonal. A larger dot holds more matches."),
  ];
}
