// Entering, correcting, postponing or voiding one match.

import { read, send } from "../api.js";
import { h, redraw } from "../dom.js";
import { action, form, neutralTick, tick } from "../form.js";
import { capital, day, isoDay } from "../format.js";
import { choice, field, notify, versus } from "../parts.js";

const MAX_SCORE = 100_000;
const SHARED_FIELDS = ["played_at", "home", "away", "sequence", "neutral", "knockout", "competition", "season", "source"];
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
  let [seen, newer] = [report, null];

  async function submit(values) {
    const into = (values.pool ?? pool).trim();
    const [intent, isOverruling] = [values.action?.replace("again:", "") ?? "result", values.action?.startsWith("again:")];
    if (isOverruling) seen = newer;
    if (intent === "void" && !isOverruling && !confirm("Void this match? It will stop counting for the ratings.")) return null;
    const fixture = !report && intent === "result" && (settles.hidden || values.settles) && (await fixtureFor(into, values));
    const base = fixture || seen;
    const event = { ...eventOf(intent, values, base), pool: into };
    try {
      await send("events", event);
    } catch (problem) {
      if (problem.status && (await hasChanged())) return comparison(newer.event, event);
      throw problem;
    }
    notify({ void: "The match is void.", fixture: "The fixture is saved." }[intent] ?? (fixture ? "The result is saved, and settles its fixture." : "The result is saved."));
    location.href = page.link("match", { pool: into, id: event.match_id });
    return null;
  }

  /** Remembered, as sending again after a lost reply would find it settled and add a second match. */
  async function fixtureFor(into, values) {
    const key = JSON.stringify([into, values.home, values.away, values.date]);
    const listed = !fixtures.has(key) && (await listedFixture(into, values));
    if (listed) fixtures.set(key, await read("match", { pool: into, match_id: listed.match_id }));
    return fixtures.get(key);
  }

  async function hasChanged() {
    newer = seen && (await read("match", { pool, match_id: held.match_id }));
    return newer?.version !== seen?.version || newer?.event.match_id !== seen?.event.match_id;
  }

  function eventOf(type, values, base) {
    const old = base?.last ?? base?.event ?? { sequence };
    const repair = base ? { match_id: base.event.match_id, revision: base.next_revision, by_hand: true, if_version: base.version } : { match_id: newId };
    if (type === "void") return { type, ...repair };
    const kept = type === "result" ? old : Object.fromEntries(SHARED_FIELDS.map((name) => [name, old[name]]));
    const event = {
      ...kept, type, ...repair, recorded_at: undefined, home: values.home, away: values.away,
      played_at: old.played_at && isoDay(old.played_at) === values.date ? old.played_at : values.date,
      neutral: Boolean(values.neutral || (!report && old.neutral)),
      competition: values.competition || (report ? undefined : old.competition),
    };
    const ending = { home_score: number(values.home_score), away_score: number(values.away_score), outcome: values.outcome || undefined };
    checkEnding(type, ending);
    if (type === "fixture") return event;
    // A shootout belongs to the ending that it followed.
    return { ...event, ...ending, shootout: Object.keys(ending).every((key) => ending[key] === old[key]) ? old.shootout : undefined };
  }

  async function offerFixture({ currentTarget }) {
    const values = Object.fromEntries(new FormData(currentTarget));
    const fixture = await listedFixture(values.pool.trim(), values).catch(() => null);
    if (settles.dataset.id === (settles.dataset.id = fixture?.match_id ?? "")) return;
    settles.hidden = !fixture;
    redraw(settles, fixture && tick(`This settles their fixture of ${day(fixture.played_at)}`, "settles", true));
  }

  const side = (name) => h(".row.scoring",
    field(`${capital(words[name])} ${words.team}`, name, { value: held[name], required: true, list: "teams", maxlength: 256 }),
    field(`${capital(words[name])} score`, `${name}_score`, { value: held[`${name}_score`], type: "number", min: 0, max: MAX_SCORE, inputmode: "numeric" }));
  const outcome = choice("Outcome", "outcome", [["", "From the score"], ["home", `${capital(words.home)} win`], ["draw", "Draw"], ["away", `${capital(words.away)} win`]]);
  outcome.querySelector("select").value = held.outcome ?? "";
  const element = form(submit,
    side("home"), side("away"),
    h(".row", field("Date", "date", { type: "date", value: isoDay(held.played_at ?? Date.now()), max: "9999-12-31", required: true }), outcome),
    h(".row", field("Competition", "competition", { value: held.competition, placeholder: "Optional", maxlength: 256 }),
      !report && field("Pool", "pool", { value: pool, required: true, maxlength: 256 })),
    neutralTick(page, report ? Boolean(held.neutral) : undefined), settles,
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

/** The pair's fixture nearest to the date. The other way round, it is the return match unless on that very day. */
async function listedFixture(pool, { home, away, date }) {
  if (!home.trim() || !away.trim()) return null;
  const { rows } = await read("fixtures", { pool, team: home, limit: 1000 }).catch((problem) => {
    if (problem.status !== 404) throw problem;
    return { rows: [] };
  });
  const opponent = away.trim().normalize();
  const gap = (row) => Math.abs(Date.parse(isoDay(row.played_at)) - Date.parse(date));
  const theirs = rows.filter((row) => opponent !== home.trim() && (row.away === opponent || (row.home === opponent && gap(row) === 0)));
  return theirs.toSorted((a, b) => gap(a) - gap(b))[0];
}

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
