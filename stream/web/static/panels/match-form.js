// Entering, correcting, postponing or voiding one match.

import { query, read, send } from "../api.js";
import { h, redraw } from "../dom.js";
import { action, form, neutralTick, tick } from "../form.js";
import { DAY_MS, capital, day, isoDay } from "../format.js";
import { sidesOf, versus } from "../match-cards.js";
import { choice, field, notify, segments } from "../parts.js";
import { readMatch, repairOf } from "../repairs.js";
import { sidesEditor, sidesIn } from "./sides-editor.js";

const MAX_SCORE = 100_000;
const MOST_CHECKED = 40;
const SHARED_FIELDS = ["played_at", "home", "away", "sequence", "neutral", "knockout", "competition", "season", "source"];
const KINDS = [[false, "One against one"], [true, "Doubles, or more sides"]];
const number = (text) => (text === "" ? undefined : Number(text));

/** `report` is the match as /api/match gave it, or null for a new one. */
export function matchForm(page, pool, report) {
  const { words } = page;
  const held = report?.last ?? report?.event ?? {};
  const isVoid = report?.event.type === "void";
  // Chosen once, so that sending again after a lost reply cannot count the match twice.
  const newId = `entered-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
  // Results entered for one day keep the order in which they were entered.
  const sequence = Math.floor(Date.now() / 1000);
  const settles = h("div", { hidden: true });
  const fixtures = new Map();
  const startingSides = report ? held.sides : sidesIn(page.params.sides);
  const editor = sidesEditor(startingSides);
  let [seen, newer, hasSides] = [report, null, Boolean(startingSides ?? (!report && page.details?.has_sides))];
  const playersIn = (values) => (hasSides ? editor.players() : [[values.home], [values.away]]);

  async function submit(values) {
    const into = (values.pool ?? pool).trim();
    // A button that answers a question has a prefix: "again:" overrules a change, and "new:" confirms names.
    const [intent, answered] = (values.action ?? "result").split(":").reverse();
    const isOverruling = answered === "again";
    if (isOverruling) seen = newer;
    if (intent === "void" && !isOverruling && !confirm("Void this match? It will stop counting for the ratings.")) return null;
    const fixture = !report && intent === "result" && (settles.hidden || values.settles) && (await fixtureFor(into, values));
    const base = fixture || seen;
    const event = { ...eventOf(intent, values, base), pool: into };
    const slips = answered || intent === "void" ? [] : await slipsIn(into, playersIn(values).flat());
    if (slips.length) return nameQuestion(slips, intent);
    try {
      await send(`events${query({ allow_future: values.allow_future && true })}`, event);
    } catch (problem) {
      if (problem.status && (await hasChanged())) return comparison(newer.event, event);
      throw problem;
    }
    notify({ void: "The match is void.", fixture: "The fixture is saved." }[intent] ?? (fixture ? "The result is saved, and settles its fixture." : "The result is saved."));
    location.href = page.link("match", { pool: into, id: event.match_id, source: event.source });
    return null;
  }

  /** Remembered, as sending again after a lost reply would find it settled and add a second match. */
  async function fixtureFor(into, values) {
    const key = JSON.stringify([into, playersIn(values), values.date]);
    const listed = !fixtures.has(key) && (await listedFixture(into, playersIn(values), values.date));
    if (listed) fixtures.set(key, await readMatch(into, listed.match_id, listed.source));
    return fixtures.get(key);
  }

  async function hasChanged() {
    newer = seen && (await readMatch(pool, held.match_id, held.source));
    return newer?.version !== seen?.version || newer?.event.match_id !== seen?.event.match_id;
  }

  function eventOf(type, values, base) {
    const old = base?.last ?? base?.event ?? { sequence };
    const repair = base ? repairOf(base) : { match_id: newId };
    if (type === "void") return { type, ...repair };
    const kept = type === "result" ? old : Object.fromEntries(SHARED_FIELDS.map((name) => [name, old[name]]));
    const event = {
      ...kept, type, ...repair, recorded_at: undefined, home: undefined, away: undefined, sides: undefined,
      played_at: old.played_at && isoDay(old.played_at) === values.date ? old.played_at : values.date,
      competition: values.competition || (report ? undefined : old.competition),
    };
    if (hasSides) return { ...event, sides: editor.sides(type) };
    Object.assign(event, { home: values.home, away: values.away, neutral: Boolean(values.neutral || (!report && old.neutral)) });
    const ending = { home_score: number(values.home_score), away_score: number(values.away_score), outcome: values.outcome || undefined };
    checkEnding(type, ending);
    if (type === "fixture") return event;
    // A shootout belongs to the ending that it followed.
    return { ...event, ...ending, shootout: Object.keys(ending).every((key) => ending[key] === old[key]) ? old.shootout : undefined };
  }

  async function offerFixture({ currentTarget }) {
    const values = Object.fromEntries(new FormData(currentTarget));
    const fixture = await listedFixture(values.pool.trim(), playersIn(values), values.date).catch(() => null);
    if (settles.dataset.id === (settles.dataset.id = fixture?.match_id ?? "")) return;
    settles.hidden = !fixture;
    redraw(settles, fixture && tick(`This settles their fixture of ${day(fixture.played_at)}`, "settles", true));
  }

  const side = (name) => h(".row.scoring",
    field(`${capital(words[name])} ${words.team}`, name, { value: held[name], required: true, list: "teams", maxlength: 256 }),
    field(`${capital(words[name])} score`, `${name}_score`, { value: held[`${name}_score`], type: "number", min: 0, max: MAX_SCORE, inputmode: "numeric" }));
  const outcomes = [["", "From the score"], ["home", `${capital(words.home)} win`], ["draw", "Draw"], ["away", `${capital(words.away)} win`]];
  const pair = h("fieldset", side("home"), side("away"),
    h(".row", choice("Outcome", "outcome", outcomes, held.outcome), neutralTick(page, report ? Boolean(held.neutral) : undefined)));
  // A disabled fieldset's required inputs do not hold the form up.
  const showKind = (chosen) => {
    pair.hidden = pair.disabled = hasSides = chosen;
    editor.hidden = editor.disabled = !chosen;
  };
  showKind(hasSides);
  const farAhead = tick("Allow a date over a year ahead", "allow_future");
  const askIfFar = (date) => (farAhead.hidden = !(Date.parse(date) > Date.now() + 364 * DAY_MS));
  askIfFar(held.played_at);
  const element = form(submit,
    !report && h(".actions", segments("Kind of match", KINDS, hasSides, showKind)), pair, editor,
    field("Date", "date", { type: "date", value: isoDay(held.played_at ?? Date.now()), max: "9999-12-31", required: true, oninput: ({ target }) => askIfFar(target.value) }),
    h(".row", field("Competition", "competition", { value: held.competition, placeholder: "Optional", maxlength: 256 }),
      !report && field("Pool", "pool", { value: pool, required: true, maxlength: 256 })),
    farAhead, settles,
    h(".actions",
      action("result", held.type === "result" ? (isVoid ? "Bring it back" : "Save the correction") : "Save the result", "primary"),
      (!report || held.type === "fixture") && action("fixture", isVoid ? "Bring the fixture back" : report ? "Save the fixture" : "Save as a fixture"),
      report && !isVoid && action("void", "Void the match", "danger", { formnovalidate: true })),
    !report && h("p.hint", "To correct, postpone or void a match, open it from ", h("a", { href: page.link("matches") }, "Matches"), "."));
  if (!report) element.addEventListener("change", offerFixture);
  return element;
}

function checkEnding(type, { home_score, away_score, outcome }) {
  const scores = [home_score, away_score].filter((given) => given != null).length;
  if (type === "fixture" && (scores || outcome)) throw new Error("A fixture has no score or outcome. Clear them, or save it as a result.");
  if (type === "result" && (scores === 1 || (!scores && !outcome))) throw new Error("Give both scores, or choose the outcome.");
  if (scores && outcome && outcome !== ["away", "draw", "home"][Math.sign(home_score - away_score) + 1]) {
    throw new Error("The outcome does not fit the score. Mend one, or choose “From the score”.");
  }
}

/** Their fixture nearest to the date. A pair the other way round is the return match, unless on that very day. */
async function listedFixture(pool, players, date) {
  const sides = players.map((side) => side.map((name) => name.trim().normalize()));
  if (sides.length < 2 || !sides.every((side) => side[0])) return null;
  const { rows } = await read("fixtures", { pool, team: sides[0][0], limit: 1000 }).catch((problem) => {
    if (problem.status !== 404) throw problem;
    return { rows: [] };
  });
  const key = (lists) => JSON.stringify(lists.map((list) => JSON.stringify(list.toSorted())).sort());
  const gap = (row) => Math.abs(Date.parse(isoDay(row.played_at)) - Date.parse(date));
  // The server knows the first name's aliases, so in a pair only the opponent's is compared.
  const isPair = (row) => sides.flat().length === 2 && sides[0][0] !== sides[1][0] && (row.away === sides[1][0] || (row.home === sides[1][0] && gap(row) === 0));
  const theirs = rows.filter((row) => (row.sides ? key(sidesOf(row).map((side) => side.players)) === key(sides) : isPair(row)));
  return theirs.toSorted((a, b) => gap(a) - gap(b))[0];
}

/** New names that are a slip or two from known ones. A new pool has none. */
async function slipsIn(pool, players) {
  const names = await read("names", { pool, name: players.slice(0, MOST_CHECKED) }).catch((problem) => {
    if (problem.status !== 404) throw problem;
    return [];
  });
  return names.filter((name) => name.looks_like);
}

const nameQuestion = (slips, intent) =>
  h(".question", { role: "alert" },
    slips.map(({ name, looks_like }) => h("p", "“", h("bdi", name), "” has no results. Did you mean ", h("b", h("bdi", looks_like)), "?")),
    h("p", "Nothing has been saved. Mend the spelling, or confirm it."),
    h(".actions", action(`new:${intent}`, slips.length > 1 ? "Save with these new names" : "Save with this new name")));

function comparison(theirs, ours) {
  const version = (event) => event.type === "void" ? "Void" : [
    versus(event),
    `, ${[day(event.played_at), event.competition, event.neutral && "neutral"].filter(Boolean).join(", ")}`,
  ];
  return h(".question", { role: "alert" },
    h("p", h("b", "This match has changed"), " since you opened it, so nothing was saved."),
    h("p", "Now: ", version(theirs)), h("p", "Yours: ", version(ours)),
    h(".actions", action(`again:${ours.type}`, "Replace it with yours", "danger", { formnovalidate: ours.type === "void" }),
      h("button.button", { type: "button", onclick: () => location.reload() }, "Keep it as it is now")));
}
