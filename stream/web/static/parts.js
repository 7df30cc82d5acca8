// The pieces that several pages are made of.

import { send } from "./api.js";
import { h, svg } from "./dom.js";
import { count, modelName, percent, signed } from "./format.js";

const NOTICE_MS = 5000;
const RESULT_WORDS = { W: "Won", D: "Drew", L: "Lost" };
let [noticeTimer, groups] = [null, 0];

export const heading = ({ eyebrow, title, lead }) =>
  h(".heading", eyebrow && h("p.eyebrow", eyebrow), h("h1", title), lead && h("p.lead", lead));

/** A page: a dark band, given as an element or as a heading's words, and the cards below it. */
export const layout = (band, ...content) => [
  h("section.band", h(".wrap", band instanceof Node ? band : heading(band))),
  h(".wrap.content", content),
];

export const card = (title, content, tools) =>
  h("section.card", title && h("header", h("h2", title), tools), content);

export const facts = (pairs) =>
  h("dl.facts", pairs.filter(Boolean).map(([term, value]) => h("div", h("dt", term), h("dd", value))));

export const skeleton = (lines) =>
  h(".skeleton", { role: "img", "aria-label": "Loading" }, Array.from({ length: lines }, () => h("i")));

const emblem = (path) =>
  svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: path }));

export const empty = (title, advice, ...actions) =>
  h(".state", emblem("M5 20v-7M12 20V5M19 20V10"), h("h3", title), advice && h("p", advice),
    actions.length > 0 && h(".actions", actions));

export const failure = (problem, retry) =>
  h(".state.failed", { role: "alert" }, emblem("M12 5v9M12 19v.1"), h("h3", "This could not be loaded"),
    h("p", problem.message), retry && h("button.button", { onclick: retry }, "Try again"));

export function notify(text) {
  const notice = document.querySelector("#notice");
  notice.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), NOTICE_MS);
}

/** A badge in a colour that the name fixes. */
export function crest(name) {
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 99_991, 7);
  const words = name.match(/[\p{L}\p{N}]+/gu) ?? [name];
  const letters = words.length > 1 ? words.map((word) => [...word][0]) : [...words[0]];
  return h("span.crest", { "aria-hidden": "true", "--hue": (hash * 137.5) % 360 }, letters.slice(0, 2).join("").toUpperCase());
}

export const named = (team) => h("span.team", crest(team), h("bdi", { title: team }, team));
export const teamLink = (page, team) => h("a", { href: page.link("team", { team, as_of: page.params.as_of, known_at: page.params.known_at }) }, named(team));
export const resultChip = (letter) => h(`span.chip.${letter}`, { title: RESULT_WORDS[letter] }, letter);

export function change(value, digits) {
  const text = value == null ? "new" : value ? signed(value, digits) : "–";
  return h(`span.change.${{ "+": "up", "−": "down" }[text[0]] ?? "level"}`, text);
}

/** `columns` holds a title and the classes for each column; `rows` holds their cells. */
export function grid(columns, rows, rowClass = () => "") {
  const head = columns.map(([title, kind = "", hint]) => h(`th.${kind}`, { scope: "col", title: hint }, title));
  const body = rows.map((cells, index) =>
    h(`tr.${rowClass(index)}`, cells.map((cell, column) => h(`td.${columns[column][1] ?? ""}`, cell))));
  return h(".scroll", h("table", h("thead", h("tr", head)), h("tbody", body)));
}

/** A cell's shade, from 0 to 1. */
export const heatCell = (selector, heat, title, text) => h(`${selector}.${heat > 0.72 ? "hot" : ""}`, { "--heat": heat, title }, text);

export function segments(label, choices, chosen, onChoose) {
  const name = `choice-${++groups}`;
  const options = choices.map(([value, text]) =>
    h("label", h("input", { type: "radio", name, checked: value === chosen, onchange: () => onChoose(value) }), h("span", text)));
  return h(".segments", { role: "radiogroup", "aria-label": label }, options);
}

export const modelSwitch = (page) =>
  segments("Model", page.models.map((model) => [model, modelName(model)]),
    page.model, (model) => page.choose({ model }));

export const field = (label, name, attributes = {}) =>
  h("label.field", label, h("input", { name, autocomplete: "off", ...attributes }));

export const choice = (label, name, options, chosen, attributes = {}) =>
  h("label.field", label, h("select", { name, ...attributes }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text))));

export function pager(start, size, total, go) {
  if (total <= size && !start) return null;
  const turn = (to) => ({ target }) => {
    const list = target.closest(".card");
    if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
    go(to);
  };
  // Not `disabled`, which would take the keyboard's place away on the last page.
  const button = (label, to) => h("button.button", to < 0 || to >= total ? { "aria-disabled": "true" } : { onclick: turn(to) }, label);
  const place = `${count(start + 1)}–${count(Math.min(start + size, total))} of ${count(total)}`;
  return h(".pager", button("Previous", start - size), h("span", place), button("Next", start + size));
}

/** Suggests teams for the inputs that have `list="teams"`, as their text changes. */
export function teamSuggestions(page) {
  const list = h("datalist", { id: "teams" });
  const suggest = async (search) => {
    const { rows = [] } = await page.read("table", { model: page.streamedModel, search, limit: 50 }).catch(() => ({}));
    list.replaceChildren(...rows.map((row) => h("option", { value: row.team })));
  };
  for (const type of page.pool ? ["input", "focusin"] : []) {
    addEventListener(type, ({ target }) => target.list === list && suggest(target.value), { signal: page.signal });
  }
  return list;
}

/** `show(job)` while a job is open, and `show(null)` after. */
export function progressBar() {
  let shown;
  const [bar, words] = [h("progress", { "aria-label": "Progress" }), h("span")];
  const onclick = () => send(`jobs/${shown.id}`, undefined, { method: "DELETE" }).catch((problem) => notify(problem.message));
  const element = h(".job", { hidden: true }, words, bar, h("button.button", { type: "button", onclick }, "Cancel"));
  element.show = (job) => {
    element.hidden = !(shown = job);
    words.textContent = job?.state === "waiting" ? "Waiting for another job" : job?.progress ? `${percent(job.progress)} done` : "Starting";
    if (job?.progress) bar.value = job.progress;
    else bar.removeAttribute("value");
  };
  return element;
}

export const staleMark = (...actions) =>
  h(".pager.stale", h("span", "The pool has changed since this was worked out."), actions);
