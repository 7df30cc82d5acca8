// How good the forecasts have been, and whether 30% has meant 30%.

import { h, svg } from "../dom.js";
import { capital, count, day, fixed, modelName, percent, plural } from "../format.js";
import { card, empty, failure, field, grid, layout, modelSwitch } from "../parts.js";

const [SIZE, LEFT, EDGE] = [300, 46, 14];
const TICKS = [0, 0.25, 0.5, 0.75, 1];

export default function accuracy(page) {
  const { params } = page;
  const load = () => page.read("backtest", { from: params.from, until: params.until });
  const onError = (problem, retry) => (problem.status === 422 ? empty("No forecasts to score", problem.message) : failure(problem, retry));
  const date = (label, name) => field(label, name, {
    type: "date", value: params[name],
    onchange: ({ target }) => {
      page.remember({ [name]: target.value });
      page.refresh();
    },
  });
  const chosen = (bins) => bins.filter((bin) => bin.model === page.model);
  return layout(
    { eyebrow: page.pool.pool, title: "Forecast accuracy", lead: "Each match was forecast from earlier results only, and then scored." },
    h(".columns.even",
      card("Calibration", page.panel(load, (data) => calibration(page.words, chosen(data.calibration)), { lines: 9, onError }), modelSwitch(page)),
      card("Scores", [h(".inset.row", date("From", "from"), date("Before", "until")), page.panel(load, (data) => scores(page, data), { onError })])));
}

function scores(page, { scores: all, first_match, last_match }) {
  const rows = all.filter((row) => !page.pool.idle_models.includes(row.model));
  const best = Math.min(...rows.map((row) => row.log_loss));
  const columns = [["Forecaster", "name"], ["Log-loss", "number.strong"], ["RPS", "number.wide", "Ranked probability score"], ["Brier", "number.wide"], ["Right", "number"]];
  return [
    grid(columns, rows.map((row) => [
      [modelName(row.model), row.log_loss === best && h("span.tag.good", "Best")],
      ...[row.log_loss, row.rps, row.brier].map((loss) => fixed(loss, 3)),
      percent(row.accuracy, 1),
    ])),
    h("p.note", `${count(rows[0].matches)} matches, ${day(first_match)} to ${day(last_match)}. Lower losses are better. `,
      "Base rates know only how often each outcome has happened."),
  ];
}

function calibration(words, bins) {
  const [x, y] = [(p) => LEFT + p * SIZE, (p) => EDGE + (1 - p) * SIZE];
  const most = Math.max(...bins.map((bin) => bin.matches));
  const dots = bins.toSorted((a, b) => b.matches - a.matches).map((bin) =>
    svg("circle", { class: bin.outcome, cx: x(bin.forecast), cy: y(bin.observed), r: 2.5 + 8 * Math.sqrt(bin.matches / most) },
      svg("title", `${capital(words[bin.outcome] ?? bin.outcome)}: given ${percent(bin.forecast)}, happened ${percent(bin.observed)}, over ${plural(bin.matches, "forecast")}`)));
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
    h(".key", [["home", `${capital(words.home)} win`], ["draw", "Draw"], ["away", `${capital(words.away)} win`]].map(([side, label]) => h("span", h(`i.${side}`), label))),
    h("p.note", "Honest forecasts lie on the diagonal. A larger dot holds more matches."),
  ];
}
