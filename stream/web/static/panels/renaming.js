// Giving a team another name, joining a misspelt one to the right one, and undoing either.

import { read, send } from "../api.js";
import { h } from "../dom.js";
import { form } from "../form.js";
import { card, field, notify, teamSuggestions } from "../parts.js";
import { aliasEvent, postButton } from "../repairs.js";

export function renaming(page, name) {
  const { pool } = page.pool;
  // The address may hold a former name.
  const current = async () => (await page.read("names", { name }))[0].team ?? name;

  async function submit(values) {
    const [team, to] = [await current(), values.same_as.trim()];
    if (to === team) throw new Error("That is already the name.");
    await send("events", { ...aliasEvent(await read("aliases", { pool }), team, to), pool });
    notify(`${team} now counts as ${to}.`);
    location.href = page.link("team", { team: to });
    return null;
  }

  const former = page.panel(() => Promise.all([current(), page.read("aliases")]), ([team, held]) => {
    const own = held.filter((alias) => alias.same_as === team && alias.name !== team);
    return own.length > 0 && h("ul.entries", own.map((alias) => h("li", h("div", "Includes ", h("bdi", alias.name)),
      postButton(page, "Undo", () => aliasEvent(held, alias.name, alias.name), `${alias.name} now counts by itself.`))));
  }, { lines: 0, onError: () => null });

  return card("Name", [former, teamSuggestions(page), form(submit,
    field("New name", "same_as", { required: true, list: "teams", maxlength: 256 }),
    h("p.hint", `Every result moves to that name. If this ${page.words.team} is a misspelling of another, give the right one.`),
    h(".actions", h("button.button", "Rename")))]);
}
