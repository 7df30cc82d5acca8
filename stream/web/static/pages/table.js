// The live table.

import { h } from "../dom.js";
import { capital, count, day, digitsFor, fixed, moment, plural } from "../format.js";
import { fixtureCard, inPlay, notStarted, resultCard } from "../match-cards.js";
import { categoryPicker, winMatrix } from "../panels/arena.js";
import { dateSlider, knownAtPicker } from "../panels/time-pickers.js";
import { card, change, empty, facts, failure, grid, heading, layout, modelSwitch, pager, resultChip, teamLink } from "../parts.js";
import { FITTED } from "../words.js";

const PAGE_SIZE = 50;

export default function table(page) {
  const { params, words } = page;
  const choose = (values) => page.choose(values);
  const isArena = page.models.includes(FITTED);
  const isPast = () => params.as_of || params.known_at;
  const slider = dateSlider(params.as_of, (as_of) => choose({ as_of }));
  const summary = page.panel(() => page.read("pool", { as_of: params.as_of }), (pool) => {
    slider.span(pool.first_played_at, pool.last_played_at);
    return facts([[`${capital(words.team)}s`, count(pool.teams)], ["Results", count(pool.results)], !params.as_of && pool.fixtures > 0 && ["To play", count(pool.fixtures)]]);
  }, { lines: 1, onError: () => null });
  const latest = page.panel(
    () => page.read("results", { limit: 6, as_of: params.as_of }),
    ({ rows }) => h(".ticker", rows.map((match) => resultCard(page, match))),
    { lines: 2, onError: () => null });

  let last = {};
  const board = page.panel(
    () => page.read("board", { model: page.model, as_of: params.as_of, where: params.where, search: params.search, inactive: params.inactive, start: params.start, limit: PAGE_SIZE }),
    (data) => {
      const view = String([data.model, params.as_of, params.known_at, params.where]);
      const earlier = last.view === view ? last.ratings : new Map();
      last = { view, ratings: new Map(data.rows.map((row) => [row.team, row.rating])) };
      if (!data.total) {
        return params.search ? empty(`No ${words.team} matches “${params.search}”`, "Try fewer letters.") : empty("No results yet", `A ${words.team} is ranked once it has played.`);
      }
      return [
        params.known_at && h(".pager.stale", h("span", `This is the table as it was known at ${moment(params.known_at)}.`), h("a.button", { href: page.link("table") }, "See it now")),
        groups(page, data, earlier),
        pager(Number(params.start ?? 0), PAGE_SIZE, data.total, (start) => choose({ start })),
        h("p.note", data.since ? `Movement is since ${day(data.since)}.` : "Movement shows once there are results on two dates.",
          data.rows[0]?.lower != null ? " “Could be” has the ranks that the intervals allow." : data.rows[0]?.uncertainty != null && " ± is one standard deviation."),
        activity(words, params, data.left_out, choose),
      ];
    }, { lines: 12, onError: (problem, retry) => (params.known_at && problem.status === 404 ? empty("Nothing was known by then", problem.message) : failure(problem, retry)) });

  const search = h("input.search", {
    type: "search", placeholder: `Find a ${words.team}`, "aria-label": `Find a ${words.team}`, maxlength: 200, value: params.search,
    oninput: () => choose({ search: search.value }),
  });
  const upcoming = page.panel(() => notStarted(page, 6), (rows) =>
    isPast() ? empty("This is a past table", "Fixtures are forecast from today's ratings.", h("a.button", { href: page.link("table") }, "See today's table"))
      : rows.length ? rows.map((match) => fixtureCard(page, match))
      : empty("No fixtures", "You can still forecast any match.", h("a.button", { href: page.link("matches") }, `Pick two ${words.team}s`)),
  { onError: (problem, retry) => (isPast() ? null : failure(problem, retry)) });

  return layout(
    h("div", h(".spread", heading({ eyebrow: "Power rankings", title: page.pool.pool }), summary), latest),
    h(isArena && !page.details?.fixtures ? ".stack" : ".columns",
      h(".stack",
        card(null, [h(".toolbar", search, modelSwitch(page), slider, isArena && categoryPicker(page), knownAtPicker(page)), board]),
        isArena && winMatrix(page)),
      h(".stack.beside", inPlay(page, 4, isPast),
        (!isArena || page.details?.fixtures > 0) && card("Coming up", upcoming, h("a.more", { href: page.link("matches") }, "All matches")))));
}

function activity(words, params, leftOut, choose) {
  if (params.search || !(leftOut || params.inactive)) return null;
  const toggle = (label, inactive) => h("button.link", { type: "button", onclick: () => choose({ inactive }) }, label);
  return params.inactive
    ? h("p.note", `Inactive ${words.team}s are listed too. `, toggle("List only the active", null))
    : h("p.note", `Left out: ${plural(leftOut, `inactive ${words.team}`)}. `, toggle("List all", "true"));
}

/** A table for each group, where no result links them. */
function groups(page, data, earlier) {
  const numbers = [...new Set(data.rows.map((row) => row.group))];
  if (numbers.every((group) => group == null)) return standings(page, data, earlier);
  return numbers.map((group) => [
    h("p.note", h("b", `Group ${group}.`), " No result links it to the others, so its ratings cannot be compared with theirs."),
    standings(page, { ...data, rows: data.rows.filter((row) => row.group === group) }, earlier),
  ]);
}

function standings(page, { rows, lowest, highest, since }, earlier) {
  const digits = digitsFor(lowest, highest);
  const hasIntervals = rows.some((row) => row.lower != null);
  const reach = (row) => (row.lower == null ? [row.uncertainty ?? 0, row.uncertainty ?? 0] : [row.rating - row.lower, row.upper - row.rating]);
  const margin = Math.max(...rows.flatMap(reach), (highest - lowest) * 0.06);
  const width = highest - lowest + 2 * margin || 1;
  const columns = [
    ["#", "rank"], [capital(page.words.team), "name"], ["Rating", "number.strong"], ["", "meter.wide"],
    ...(hasIntervals ? [["Interval", "number.wide.quiet"], ["Could be", "number", "The best and worst rank that the intervals allow"]] : []),
    ["+/−", hasIntervals ? "number.wide" : "number", "Change in rating"], ["Played", "number.wide.quiet"], ["Form", "form.wide"],
  ];
  const allNew = rows.every((row) => row.provisional);
  const cells = rows.map((row) => [
    row.active || !page.params.search || page.params.inactive ? [h("b", row.rank), movement(row.rank_change)] : "",
    [teamLink(page, row.team), !row.active ? h("span.tag.quiet", { title: row.last_played && `Last played ${day(row.last_played)}` }, "Inactive")
      : row.provisional && !allNew && h("span.tag.quiet", { title: "Fewer than 10 results" }, "Provisional")],
    [fixed(row.rating, digits), row.uncertainty != null && !hasIntervals && h("small", ` ±${fixed(row.uncertainty, digits)}`)],
    h(".gauge", { "--at": (row.rating - lowest + margin) / width, "--spread": reach(row)[0] / width, "--above": reach(row)[1] / width },
      h("i"), row.uncertainty != null && h("u")),
    ...(hasIntervals ? [`${fixed(row.lower, digits)}–${fixed(row.upper, digits)}`, [...new Set([row.best_rank, row.worst_rank])].join("–")] : []),
    change(since ? row.rating_change : 0, digits + 1),
    count(row.played),
    [...row.form].map(resultChip),
  ]);
  const moved = (index) => Math.sign(rows[index].rating - (earlier.get(rows[index].team) ?? rows[index].rating));
  return grid(columns, cells, (index) => ["fell", "", "rose"][moved(index) + 1]);
}

function movement(places) {
  if (!places) return null;
  const way = places > 0 ? "up" : "down";
  return h(`span.move.${way}`, { role: "img", "aria-label": `${way} ${Math.abs(places)}` }, Math.abs(places));
}
