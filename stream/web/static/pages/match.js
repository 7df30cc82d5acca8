// One match, or any pairing: its chances, its scorelines, what it moved and who reported it.

import { h } from "../dom.js";
import { capital, count, day, digitsFor, fixed, modelName, moment, percent } from "../format.js";
import { chances, crests, isField, isLiveScoreOf, marks, playingTag, sidesOf } from "../match-cards.js";
import { reportsOf } from "../panels/match-reports.js";
import { heatMap } from "../panels/scorelines.js";
import { playerEffects, sidesTable } from "../panels/sides-table.js";
import { card, change, empty, facts, failure, field, grid, layout } from "../parts.js";
import { readMatch } from "../repairs.js";

const MOST_IN_PLAY = 1000;

export default function match(page) {
  const { id, home, away, neutral } = page.params;
  const pairing = async (event) =>
    ({ event, forecast: await page.read("forecast", { home: event.home, away: event.away, neutral: Boolean(event.neutral) }), effects: [] });

  async function load() {
    if (id == null) return pairing({ home, away, neutral });
    const { source } = page.params;
    const [{ rows }, report] = await Promise.all([
      page.read("live", { limit: MOST_IN_PLAY }),
      readMatch(page.pool.pool, id, source, (path, values) => page.read(path, values)).catch((problem) => ({ problem })),
    ]);
    // A match in play needs no fixture.
    const live = rows.find((row) => (report.problem ? row.match_id === id && (!source || row.source === source)
      : report.event.type === "fixture" && isLiveScoreOf(row, { ...report.event, ...report.forecast })));
    if (report.problem && !live) throw report.problem;
    return { ...(report.problem ? await pairing({ home: live.home, away: live.away, played_at: live.played_at }).catch(() => ({ event: live, effects: [] })) : report), live };
  }

  const onError = (problem, retry) => card(null, /for different matches/.test(problem.message)
    ? empty("Which match?", problem.message, field("Source", "source", { onchange: ({ target }) => page.choose({ source: target.value }) }))
    : failure(problem, retry));
  let lastLive;
  return layout(
    page.panel(load, (report) => scoreboard(page, report), { lines: 3, onError: () => h("h1", "Match") }),
    page.panel(load, ({ live }) => {
      const before = lastLive;
      lastLive = live;
      return live && card("Chances now", h(".inset.large", chances(page, live, before)));
    }, { lines: 0, onError: () => null }),
    page.panel(load, (report) => h(".stack", details(page, report), report.reports && reportsOf(page, report)), { lines: 9, onError }));
}

function scoreboard(page, { event, forecast, live }) {
  if (event.type === "void") return h("h1", "Match ", h("bdi", event.match_id));
  const { known_at } = page.params;
  const sides = sidesOf(live ?? { ...event, ...(forecast?.home && { home: forecast.home, away: forecast.away }) });
  const side = ({ players }) =>
    h(".contender", crests(players), h("div", players.map((team) => h("a", { href: page.link("team", { team, known_at }) }, h("bdi", team)))));
  const isPlayed = event.type === "result";
  const setting = [event.competition, event.played_at ? day(event.played_at) : "If they met now", event.neutral && page.words.hasVenues && "Neutral venue"];
  const action = (label) => !known_at && h("a.button", { href: page.matchLink(event, "enter") }, label);
  return h(".scoreboard",
    h("p.eyebrow", setting.filter(Boolean).join(" · ")),
    isField(event) ? h("h1.field-of", `A match of ${count(sides.length)} sides`)
      : h("h1", side(sides[0]), h("span.score", isPlayed || live ? marks(sides).join(" – ") : "v"), side(sides[1])),
    known_at && h("p.lead", `As known at ${moment(known_at)}. `, h("a", { href: page.link("match", { ...page.params, known_at: null }) }, "See it now")),
    h(".actions",
      live && playingTag(live),
      isPlayed && event.revision > 0 && h("span.tag", "Corrected"),
      event.shootout && h("span.tag", `Shootout won by the ${page.words[event.shootout]} side`),
      event.type && action(isPlayed ? "Correct or void" : "Enter the result"),
      event.type === "fixture" && action("Postpone or void")));
}

function details(page, report) {
  const { event, forecast, changes } = report;
  if (event.type === "void") {
    return card(null, empty("This match does not count", "It has been voided, and the ratings are as if it had never been played.",
      report.last && h("a.button", { href: page.matchLink(event, "enter") }, "Bring it back")));
  }
  const title = event.type === "result" || report.live ? "The forecast before the match" : "Forecast";
  if (!forecast?.sides) return forecast ? ofPair(page, report, title) : event.sides && card(null, empty("None of this pool's models rates sides of players"));
  return h(changes.length ? ".columns.even" : "div",
    card(event.type === "result" ? "The result, and the forecast before it" : title, sidesTable(page, forecast, event)),
    changes.length > 0 && card("Ratings after it", playerEffects(page, changes)));
}

function ofPair(page, { event, forecast, effects, live }, title) {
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
  const isScored = scorelines || (page.details?.has_scores && !page.details.has_sides);
  return h(isScored ? ".columns.even" : "div",
    isScored && card(live ? "Scorelines, before the match" : "Scorelines", scorelines ? heatMap(forecast, event) : empty("No scorelines", "They need a model of scores, such as Poisson, and earlier results with scores.")),
    h(".stack",
      card(title, [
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
