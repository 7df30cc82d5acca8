// The live table.

import { h } from "../dom.js";
import { DAY_MS, capital, count, day, digitsFor, fixed, isoDay, plural } from "../format.js";
import {
  card, change, empty, facts, fixtureCard, grid, heading, layout, modelSwitch, pager, resultCard, resultChip, teamLink,
} from "../parts.js";

const PAGE_SIZE = 50;

export default function table(page) {
  const { params, words } = page;
  const choose = (values) => {
    page.remember({ start: null, ...values });
    page.refresh();
  };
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
    () => page.read("board", { model: page.model, as_of: params.as_of, search: params.search, inactive: params.inactive, start: params.start, limit: PAGE_SIZE }),
    (data) => {
      const view = `${data.model} ${params.as_of}`;
      const earlier = last.view === view ? last.ratings : new Map();
      last = { view, ratings: new Map(data.rows.map((row) => [row.team, row.rating])) };
      if (!data.total) {
        return params.search ? empty(`No ${words.team} matches “${params.search}”`, "Try fewer letters.") : empty("No results yet", `A ${words.team} is ranked once it has played.`);
      }
      return [
        groups(page, data, earlier),
        pager(Number(params.start ?? 0), PAGE_SIZE, data.total, (start) => choose({ start })),
        h("p.note", data.since ? `Movement is since ${day(data.since)}.` : "Movement shows once there are results on two dates.", data.rows[0]?.uncertainty != null && " ± is one standard deviation."),
        activity(words, params, data.left_out, choose),
      ];
    }, { lines: 12 });

  const search = h("input.search", {
    type: "search", placeholder: `Find a ${words.team}`, "aria-label": `Find a ${words.team}`, maxlength: 200, value: params.search,
    oninput: () => choose({ search: search.value }),
  });
  const upcoming = page.panel(() => page.read("fixtures", { limit: 6 }), ({ rows }) =>
    params.as_of ? empty("This is a past table", "Fixtures are forecast from today's ratings.", h("a.button", { href: page.link("table") }, "See today's table"))
      : rows.length ? rows.map((match) => fixtureCard(page, match))
      : empty("No fixtures", "You can still forecast any match.", h("a.button", { href: page.link("matches") }, `Pick two ${words.team}s`)));

  return layout(
    h("div", h(".spread", heading({ eyebrow: "Power rankings", title: page.pool.pool }), summary), latest),
    h(".columns",
      card(null, [h(".toolbar", search, modelSwitch(page), slider), board]),
      card("Coming up", upcoming, h("a.more", { href: page.link("matches") }, "All matches"))));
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
  const margin = Math.max(...rows.map((row) => row.uncertainty ?? 0), (highest - lowest) * 0.06);
  const width = highest - lowest + 2 * margin || 1;
  const columns = [
    ["#", "rank"], [capital(page.words.team), "name"], ["Rating", "number.strong"], ["", "meter.wide"],
    ["+/−", "number", "Change in rating"], ["Played", "number.wide.quiet"], ["Form", "form.wide"],
  ];
  const allNew = rows.every((row) => row.provisional);
  const cells = rows.map((row) => [
    row.active || !page.params.search || page.params.inactive ? [h("b", row.rank), movement(row.rank_change)] : "",
    [teamLink(page, row.team), !row.active ? h("span.tag.quiet", { title: row.last_played && `Last played ${day(row.last_played)}` }, "Inactive")
      : row.provisional && !allNew && h("span.tag.quiet", { title: "Fewer than 10 results" }, "Provisional")],
    [fixed(row.rating, digits), row.uncertainty != null && h("small", ` ±${fixed(row.uncertainty, digits)}`)],
    h(".gauge", { "--at": (row.rating - lowest + margin) / width, "--spread": (row.uncertainty ?? 0) / width },
      h("i"), row.uncertainty != null && h("u")),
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

/** Its last position is "now", which follows the results as they come. */
function dateSlider(asOf, onChoose) {
  const dayNumber = (time) => Math.floor(Date.parse(time) / DAY_MS);
  const range = h("input", { type: "range", "aria-label": "Table as of" });
  const date = h("input", { type: "date", "aria-label": "Date of the table" });
  const slider = h(".slider", { hidden: true }, range, date);
  const describe = () => range.setAttribute("aria-valuetext", asOf ? day(asOf) : "Now");
  const choose = (number) => {
    asOf = number < Number(range.max) ? isoDay(number * DAY_MS) : null;
    describe();
    onChoose(asOf);
  };
  if (Number.isNaN(dayNumber(asOf))) asOf = null;
  range.addEventListener("input", () => {
    date.value = isoDay(range.value * DAY_MS);
    choose(Number(range.value));
  });
  // A year that is half typed is out of range, and is passed over.
  date.addEventListener("change", () => date.validity.rangeUnderflow || choose(dayNumber(date.value)));
  slider.span = (first, last) => {
    slider.hidden = !first || dayNumber(first) === dayNumber(last);
    if (slider.hidden) return;
    Object.assign(range, { min: dayNumber(first), max: dayNumber(last), value: dayNumber(asOf ?? last) });
    if (document.activeElement !== date) Object.assign(date, { min: isoDay(first), max: isoDay(last), value: isoDay(asOf ?? last) });
    describe();
  };
  return slider;
}
