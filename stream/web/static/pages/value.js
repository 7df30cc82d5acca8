// What each source, competition or team is worth to the forecasts.

import { finished, isOpen, read, send } from "../api.js";
import { h, redraw } from "../dom.js";
import { capital, count, day, fixed, modelName, signed } from "../format.js";
import { card, choice, empty, failure, field, grid, layout, progressBar, skeleton, staleMark } from "../parts.js";

const FIELDS = ["source", "competition", "season", "team"];
const METHODS = [["shapley", "Shapley"], ["banzhaf", "Banzhaf"], ["loo", "Leave one out"]];
const MOST_BARS = 60;

export default function value(page) {
  const [progress, mark, answer] = [progressBar(), h("div"), h("div", skeleton(4))];
  const run = h("button.button.primary", "Value the data");
  let shown;
  const markIfStale = page.keepFresh(() => redraw(mark, shown?.offset < page.pool.history_changed_at && staleMark()));

  async function follow(starting) {
    [run.disabled, shown] = [true, null];
    markIfStale();
    redraw(answer, skeleton(4));
    try {
      const job = await starting;
      if (job) shown = await finished(job, progress.show, page.signal);
      redraw(answer, job ? bars(shown.result)
        : empty("Nothing has been valued yet", "Choose how to group the results. Without dates, forecasts are judged on the last fifth of them."));
    } catch (problem) {
      redraw(answer, problem.status === 401 ? locked() : problem.isCancelled ? empty("The valuation was cancelled") : failure(problem));
    }
    run.disabled = false;
    markIfStale();
  }

  function onsubmit(event) {
    event.preventDefault();
    const given = [...new FormData(form)].filter(([, text]) => text);
    follow(send("jobs/valuation", { pool: page.pool.pool, ...Object.fromEntries(given) }));
  }

  const form = h("form.inset.row", { onsubmit },
    choice("Value each", "by", FIELDS.map((name) => [name, capital(page.words[name] ?? name)])), choice("Method", "method", METHODS),
    field("From", "from", { type: "date" }), field("Before", "until", { type: "date" }), run);

  const locked = () => empty("Valuations need the server's token", null,
    h("button.button", { onclick: () => follow(latest()) }, "Give the token"));

  async function offerLabels() {
    const { labels } = await page.read("labels", { limit: 1 });
    form.elements.by.append(...labels.filter(({ name }) => !FIELDS.includes(name)).map(({ name }) => h("option", { value: name }, capital(name))));
  }

  async function latest(asking) {
    const jobs = await read("jobs", { pool: page.pool.pool, kind: "valuation" }, asking);
    const job = jobs.find((each) => isOpen(each) || each.state === "done");
    for (const control of job?.request ? form.querySelectorAll("[name]") : []) control.value = job.request[control.name] ?? control.value;
    return job;
  }
  follow(offerLabels().then(() => latest({ quietly: true })));

  return layout(
    { eyebrow: page.pool.pool, title: "Data value", lead: "Which results make the forecasts better, and which make them worse." },
    card(null, form), card(null, [progress, mark, answer]));
}

function bars({ values, total, exact, method, scoring }) {
  const ranked = values.toSorted((a, b) => b.value - a.value);
  const shown = ranked.length > MOST_BARS ? [...ranked.slice(0, MOST_BARS / 2), ...ranked.slice(-MOST_BARS / 2)] : ranked;
  const ends = shown.flatMap(({ value, stderr }) => [value - (stderr ?? 0), value + (stderr ?? 0)]);
  const [low, high] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const at = (number) => (number - low) / (high - low || 1);
  const rows = shown.map(({ player, value, stderr }) => [
    h("bdi.clipped", { title: player }, player),
    h(`.balance.${value < 0 ? "down" : "up"}`, { "--zero": at(0), "--from": at(Math.min(0, value)), "--to": at(Math.max(0, value)), "--at": at(value), "--spread": (stderr ?? 0) / (high - low || 1) },
      h("i"), stderr > 0 && h("u")),
    [signed(value, 4), stderr > 0 && h("small", ` ±${fixed(stderr, 4)}`)],
  ]);
  return [
    grid([["Results of", "name"], ["Hurts or helps", "half"], ["Value", "number.strong"]], rows),
    h("p.note", `${Object.fromEntries(METHODS)[method] ?? capital(method)} values, ${exact ? "exact" : "estimated; a whisker is one standard error"}. `,
      `Each is a fall in the ${modelName(scoring.model)} model's log-loss on ${count(scoring.scored_on)} matches${scoring.from ? ` from ${day(scoring.from)}` : ""}. `,
      `All ${count(scoring.trained_on)} ${scoring.scheme === "later-results" ? "earlier " : ""}results together give ${signed(total, 4)}.`,
      shown !== ranked && ` Only the best and worst of ${ranked.length} are shown.`),
  ];
}
