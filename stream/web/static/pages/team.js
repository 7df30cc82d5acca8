// One team: its rating over time, and what each match did to it.

import { h } from "../dom.js";
import { count, day, digitsFor, fixed, modelName, moment, ordinal, plural, signed } from "../format.js";
import { fixtureCard, isField, playerLinks, sidesOf, versus } from "../match-cards.js";
import { renaming } from "../panels/renaming.js";
import { card, change, crest, empty, facts, grid, heading, layout, pager, resultChip, segments, teamLink } from "../parts.js";
import { ratingChart } from "../rating-chart.js";
import { FITTED } from "../words.js";

const PAGE_SIZE = 15;
const SPANS = [["15", "Last 15"], ["60", "Last 60"], ["1000", "Last 1,000"]];

export default function team(page) {
  const { params } = page;
  const ask = (more) => page.read("team", { team: params.team, model: page.streamedModel, as_of: params.as_of, ...more });
  const load = () => ask({ rivals: 3 });
  // The first page shares the chart's request.
  const loadPage = () => (Number(params.start) ? ask({ start: params.start, limit: PAGE_SIZE }) : load());
  const choose = (values, panel) => {
    page.remember(values);
    panel.refresh();
  };
  const plot = ratingChart(page.signal);
  const summary = page.panel(load, summaryOf, { lines: 1, onError: () => null });
  const chart = page.panel(load, (data) =>
    data.matches.length ? plot(data, Number(params.span ?? 60))
      : data.standing?.played ? empty(`${modelName(data.model)} does not rate sides of players`, "Choose another model.")
      : empty("No results yet", "The chart starts with the first one."), { lines: 7 });
  const effects = page.panel(loadPage, (data) => effectsOf(page, data, (start) => choose({ start }, effects)), { lines: 8 });
  const restated = page.panel(load, (data) => restatementsOf(page, data), { lines: 2 });
  const upcoming = page.panel(() => page.read("fixtures", { team: params.team, limit: 3 }), ({ rows }) =>
    rows.length ? rows.map((match) => fixtureCard(page, match)) : empty("No fixtures"), { lines: 3 });

  const name = params.team ?? "?";
  const [asOf, knownAt] = [params.as_of, params.known_at].map((time) => !Number.isNaN(Date.parse(time)) && time);
  const isPast = asOf || knownAt;
  const models = page.models.filter((model) => model !== FITTED).map((model) => [model, modelName(model)]);
  const lead = isPast && [asOf && `As of ${day(asOf)}. `, knownAt && `As known at ${moment(knownAt)}. `, h("a", { href: page.link("team", { team: name }) }, "See today's figures")];
  const matches = card("Match by match", effects);
  return layout(
    h(".spread", h(".identity", crest(name), heading({ eyebrow: page.pool.pool, title: h("bdi", name), lead })), summary),
    card("Rating over time", chart,
      h(".actions", segments("Model", models, page.streamedModel, (model) => page.choose({ model })), segments("Matches shown", SPANS, params.span ?? "60", (span) => choose({ span }, chart)))),
    isPast ? h(".secondary", matches) : h(".columns.secondary", matches, h(".stack", card("Coming up", upcoming), card("Restatements", restated), renaming(page, name))));
}

function summaryOf({ standing, teams, model }) {
  if (!standing) return null;
  const digits = digitsFor(standing.rating);
  return facts([
    ["Rank", [count(standing.rank), h("small", ` of ${count(teams)}`)]],
    [`${modelName(model)} rating`, [fixed(standing.rating, digits), standing.uncertainty != null && h("small", ` ±${fixed(standing.uncertainty, digits)}`)]],
    ["Played", count(standing.played)],
  ]);
}

function effectsOf(page, { team, matches, rated }, go) {
  if (!matches.length) return empty("No rated results yet");
  const [digits, start] = [digitsFor(matches[0].after), Number(page.params.start ?? 0)];
  const shown = matches.toReversed().slice(0, PAGE_SIZE);
  const hasSides = shown.some((match) => match.sides);
  const columns = [["Date", "quiet.wide"], ["Opponent", "name"], [hasSides ? "With" : "", "quiet.wide"], ["Result"], ["Effect", "number"], ["Rating", "number.strong.wide"]];
  const rows = shown.map((match) => {
    const sides = sidesOf(match);
    const own = sides.find((side) => side.players.includes(team));
    const other = sides.find((side) => side !== own);
    const letter = own.place > 1 ? "L" : other.place === 1 ? "D" : "W";
    const ending = isField(match) ? `${ordinal(own.place)} of ${count(match.side_count)}` : own.score == null ? "Details" : `${own.score}–${other.score}`;
    const venue = match.neutral ? page.words.hasVenues && "neutral" : page.words[own === sides[0] ? "home" : "away"];
    return [
      day(match.played_at),
      isField(match) ? `${count(match.side_count - 1)} others` : hasSides ? playerLinks(page, other.players) : teamLink(page, other.players[0]),
      hasSides ? playerLinks(page, own.players.filter((player) => player !== team)) : venue,
      h("a.outcome", { href: page.matchLink(match) }, resultChip(letter), ending, match.revision > 0 && h("span.tag", "Corrected")),
      change(match.after - match.before, digits + 1),
      fixed(match.after, digits),
    ];
  });
  return [grid(columns, rows), pager(start, PAGE_SIZE, rated, go)];
}

function restatementsOf(page, { restatements }) {
  if (!restatements) return h("p.note", "These will be listed when the server can reach its log again.");
  if (!restatements.length) return h("p.note", "No late, corrected or voided result has moved this rating lately.");
  const describe = ({ kind, match_id, name, match }) => {
    if (kind === "alias") return ["An alias of ", h("bdi", name)];
    if (kind !== "match") return `The pool's ${kind}`;
    return h("a", { href: page.matchLink(match ?? { match_id }) }, match ? versus(match) : ["Match ", h("bdi", match_id)]);
  };
  return h("ul.entries", restatements.slice(-6).reverse().map(({ before, after, match, causes, cause_count }) => {
    const kind = match ? `${match.revision ? "Corrected" : "Late"} result of ${day(match.played_at)}`
      : cause_count > 1 && `The net effect of ${plural(cause_count, "change")} made together`;
    return h("li",
      h("div", causes.length ? causes.map((cause) => h("div", describe(cause))) : "An earlier change to the record", kind && h("small", kind)),
      h("span", { title: signed(after - before, 6) }, change(after - before, digitsFor(after) + 2)));
  }));
}
