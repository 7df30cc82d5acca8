// Splitting whoever has turned up into even sides, and forecasting any sides.

import { h, redraw } from "../dom.js";
import { form } from "../form.js";
import { sidesEditor } from "../panels/sides-editor.js";
import { sidesTable } from "../panels/sides-table.js";
import { card, empty, field, layout, teamSuggestions } from "../parts.js";

const MOST_LISTED = 200;
const BETWEEN_COMMAS = { placeholder: "Between commas" };
const listed = (text, mark) => text.split(mark).map((each) => each.trim()).filter(Boolean);
const quoted = (names) => names.map((name) => `"${name.replaceAll('"', '""')}"`).join(",");

export default function sides(page) {
  const answer = h("div", empty("No sides yet", "Tick who is playing, or name the sides yourself."));
  function show(forecast) {
    const players = JSON.stringify(forecast.sides.map((side) => side.players));
    redraw(answer, [sidesTable(page, forecast), h(".pager", h("a.button", { href: page.link("enter", { sides: players }) }, "Enter their result"))]);
    answer.scrollIntoView({ block: "nearest" });
  }

  // Ticks outlive the list, which is drawn again when somebody new has played.
  const ticked = new Set();
  const names = async () => (await page.read("board", { model: page.streamedModel, limit: MOST_LISTED })).rows.map((row) => row.team).sort((a, b) => a.localeCompare(b));
  const roster = page.panel(names, (players) => h(".roster", players.map((name) => h("label.tick",
    h("input", { type: "checkbox", checked: ticked.has(name), onchange: ({ target }) => ticked[target.checked ? "add" : "delete"](name) }), h("bdi.clipped", name)))), { lines: 3 });
  const balance = form(async ({ others, newcomers, together, count }) => {
    const players = [quoted([...ticked]), others.trim(), quoted(listed(newcomers, ","))].filter(Boolean).join(",");
    if (!players) throw new Error("Tick who is playing.");
    show(await page.read("balance", { players, sides: count, together: listed(together, ";"), newcomer: listed(newcomers, ",") }));
  }, roster,
  h(".row", field("Anyone not listed", "others", BETWEEN_COMMAS), field("Newcomers", "newcomers", BETWEEN_COMMAS)),
  h(".row", field("Keep together", "together", { placeholder: "A, B; C, D" }), field("Number of sides", "count", { type: "number", value: 2, min: 2, max: 100, required: true })),
  h(".actions", h("button.button.primary", "Make even sides")));

  const editor = sidesEditor(undefined, { endings: false });
  const forecast = form(async ({ newcomers }) => {
    const side = editor.sides("fixture").map(({ players }) => quoted(players));
    show(await page.read("forecast/sides", { side, newcomer: listed(newcomers, ",") }));
  }, editor, h(".row", field("Newcomers", "newcomers", BETWEEN_COMMAS), h("button.button", "Forecast")), teamSuggestions(page));

  return layout(
    { eyebrow: page.pool.pool, title: "Pick sides", lead: "The most even split of whoever is playing, from today's ratings." },
    h(".columns.even", h(".stack", card("Who is playing?", balance), card("Or name the sides", forecast)), card("The sides", answer)));
}
