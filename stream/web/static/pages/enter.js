// Forms to enter or change a match and to drop in a file, and what other feeds had rejected.

import { askForToken, read } from "../api.js";
import { h, redraw } from "../dom.js";
import { fileForm } from "../panels/file-form.js";
import { matchForm } from "../panels/match-form.js";
import { card, failure, layout, skeleton, teamSuggestions } from "../parts.js";
import { readMatch } from "../repairs.js";

export default function enter(page) {
  const { id, source } = page.params;
  const named = page.pool?.pool ?? page.params.pool;
  const pool = named ?? "default";
  const editor = h("div", skeleton(6));
  // Not kept fresh: a live update would wipe what is being typed.
  if (id == null) redraw(editor, matchForm(page, pool, null));
  else readMatch(pool, id, source).then(
    (report) => redraw(editor, matchForm(page, pool, report)),
    (problem) => redraw(editor, failure(problem)));

  const onError = (problem, retry) => problem.status !== 401 ? failure(problem, retry)
    : h(".pager", h("span", "Rejected events are private."), h("button.button", { onclick: askForToken }, "Unlock"));
  const rejected = page.panel(() => read("rejected", { limit: 10 }, { quietly: true }), (events) => events.length
    ? h("ul.entries", events.map((event) => h("li", h("div", event.reason, h("code", event.original.slice(0, 300))))))
    : h("p.note", "Nothing has been rejected."), { lines: 2, onError });

  return layout(
    { eyebrow: pool, title: id == null ? "Enter results" : "Change a match", lead: "Late, corrected and voided results all restate the ratings at once." },
    h(".columns.even",
      card(id == null ? "One match" : ["Match ", h("bdi", id)], [editor, teamSuggestions(page)]),
      h(".stack", card("A file of results", fileForm(page, named)), card("Rejected from other feeds", rejected))));
}
