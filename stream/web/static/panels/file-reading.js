// How a chosen file is read, before it is sent, with its columns open to change.

import { query, send } from "../api.js";
import { h, redraw } from "../dom.js";
import { capital, count, day, plural } from "../format.js";
import { versus } from "../match-cards.js";
import { choice, grid } from "../parts.js";

const CONTROLS = ["columns", "date_order", "time_zone", "sheet", "encoding"];
const ALWAYS_OFFERED = ["played_at", "competition"];
const SCORES = ["home_score", "away_score"];
const MOST_SHEETS = 5;
const titleOf = (field) => `${{ played_at: "Date", match_id: "Id" }[field] ?? capital(field.replaceAll("_", " "))} column`;

/** `current` gives the values of the form that this sits in. */
export function fileReading(current) {
  const element = h(".reading");
  let [chosen, lastGood, looks] = [{}, null, 0];

  element.options = ({ file, columns, date_order, time_zone, sheet, encoding }) => {
    const column = [...Object.entries(chosen).map((pair) => pair.join("=")), ...columns.split(";").map((each) => each.trim())];
    return { name: file.name, column, date_order, time_zone, sheet, encoding };
  };

  element.follow = (control) => {
    if (control === "file") [chosen, lastGood] = [{}, null];
    if (control === "file" || CONTROLS.includes(control)) look();
  };

  async function look(quietly = true) {
    const [values, number] = [current(), ++looks];
    if (!values.file.name) return redraw(element, null);
    const draw = (content) => number === looks && redraw(element, content);
    try {
      const sheets = await send(`inspect${query({ ...element.options(values), top: 3 })}`, await values.file.arrayBuffer(), { quietly });
      lastGood = sheets[0];
      draw([sheets.slice(0, MOST_SHEETS).map((sheet) => summary(sheet, sheets.length > 1)), pickers()]);
    } catch (problem) {
      draw(problem.status === 401 ? h("p", h("button.link", { type: "button", onclick: () => look(false) }, "Show how it is read"))
        : [h("p.refused", problem.message), pickers()]);
    }
  }

  function pickers() {
    if (lastGood?.holds !== "matches") return null;
    const read = { ...lastGood.columns, ...chosen };
    const titles = [...new Set([...Object.values(lastGood.columns), ...lastGood.unused])];
    const endings = "home" in read && !("score" in read) ? [...SCORES, "outcome"] : [];
    // A column can be only one field, so taking another field's swaps the two.
    const pick = (field, title) => {
      const holder = title && Object.keys(read).find((other) => other !== field && read[other] === title);
      // Otherwise the scores would be looked for afresh, and might not be those that are shown.
      for (const score of SCORES.filter((each) => each in read)) chosen[score] = read[score];
      Object.assign(chosen, holder && { [holder]: read[field] ?? "" }, { [field]: title });
      look();
    };
    return h(".row", [...new Set([...Object.keys(read), ...endings, ...ALWAYS_OFFERED])].map((field) =>
      choice(titleOf(field), null, [["", "None"], ...titles.map((title) => [title, title])], read[field], { onchange: ({ target }) => pick(field, target.value) })));
  }

  return element;
}

function summary({ name, holds, layout, remarks, warnings, matches, ...of }, isOneOfMany) {
  if (holds === "events") return h("p", `It holds ${plural(of.events, "event")}, which are sent as they are.`);
  const counts = [plural(of.results, "result"), of.fixtures > 0 && plural(of.fixtures, "fixture"), of.skipped > 0 && `${count(of.skipped)} skipped`];
  return h("div",
    h("p", isOneOfMany && [h("bdi", name), ": "], h("b", counts.filter(Boolean).join(", ")),
      of.first_date && `, ${day(of.first_date)} to ${day(of.last_date)}`, layout && `, in the ${layout} layout`, ".", remarks.map((remark) => ` ${capital(remark)}.`)),
    matches.length > 0 && grid([["Row", "quiet.wide"], ["Date", "quiet"], ["Read as", "name"]], matches.map((match) =>
      [match.where, day(match.played_at), h("span.clipped", versus({ ...match, sides: match.sides?.length ? match.sides : null }))])),
    warnings.slice(0, 5).map((warning) => h("p.hint", warning)));
}
