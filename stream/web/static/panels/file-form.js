// Dropping in a file. One that would change what is already there is shown before it is sent.

import { query, send } from "../api.js";
import { h } from "../dom.js";
import { action, form, tick } from "../form.js";
import { count, plural } from "../format.js";
import { choice, field } from "../parts.js";
import { fileReading } from "./file-reading.js";

const DATE_ORDERS = [["", "Detect"], ["dmy", "Day first"], ["mdy", "Month first"], ["ymd", "Year first"]];
const COUNTS = ["new", "unchanged", "corrected", "voided", "fixtures", "skipped", "disputed", "conflicts"];
const INVITATION = "Drop a file here, or choose one";

export function fileForm(page, startingPool) {
  const name = h("b", INVITATION);
  const showName = () => (name.textContent = input.files[0]?.name ?? INVITATION);
  const reading = fileReading(() => Object.fromEntries(new FormData(element)));
  // The input covers the zone, so the browser itself handles a drop.
  const input = h("input", { type: "file", name: "file", required: true, "aria-label": "File", onchange: showName });

  async function submit({ file, action: chosen, pool, source, skip_invalid, allow_future, ...values }) {
    const bytes = await file.arrayBuffer().catch(() => {
      input.value = "";
      showName();
      throw new Error(`${file.name} has changed since you chose it. Choose it again.`);
    });
    const options = { ...reading.options({ file, ...values }), pool, source, skip_invalid: skip_invalid && true, allow_future: allow_future && true };
    const publish = (more) => send(`files${query({ ...options, ...more })}`, bytes);
    if (!chosen) {
      const trial = await publish({ dry_run: true });
      if (trial.published.aliases.length || ["corrected", "voided", "unlisted"].some((kind) => trial.published[kind])) return preview(trial, source);
    }
    const upload = await publish({ replace: chosen === "replace" || null });
    const table = h("a", { href: page.link("table", { pool: upload.published.pools[0] }) }, "See the table");
    return h(upload.published.conflicts ? ".refused" : ".accepted", h("p", `${counts(upload)}. `, table), remarks(upload));
  }

  const element = form(submit,
    h(".drop", input, name, h("span", "CSV, Excel, JSON, Parquet or PGN")), reading,
    h(".row", field("Pool", "pool", { value: startingPool, placeholder: "As in the file" }),
      field("Source", "source", { placeholder: "Optional" }), choice("Dates", "date_order", DATE_ORDERS)),
    h(".row", field("Columns", "columns", { placeholder: "home=Host; away=Guest" }), field("Time zone", "time_zone", { placeholder: "UTC" })),
    h(".row", field("Sheet", "sheet", { placeholder: "All" }), field("Encoding", "encoding", { placeholder: "Detect" })),
    h(".row", tick("Skip bad rows", "skip_invalid"), tick("Allow a date over a year ahead", "allow_future")),
    h(".actions", h("button.button.primary", "Publish the file")),
    h("p.hint", "Publishing a file again adds nothing. If rows have changed or gone, you see that first."));
  element.addEventListener("change", ({ target }) => reading.follow(target.name));
  return element;
}

const counts = ({ published }) =>
  COUNTS.filter((kind) => published[kind] || kind === "new").map((kind) => `${count(published[kind])} ${kind}`).join(", ");

const remarks = ({ published, warnings }) =>
  [
    ...published.conflict_reasons, ...published.corrections, ...published.dispute_reasons,
    ...published.aliases.map(({ name, same_as }) => `“${name}” counts as “${same_as}”.`), ...warnings,
  ].slice(0, 12).map((remark) => h("small", remark));

function preview(trial, source) {
  const gone = trial.published.unlisted;
  return h(".question",
    h("p", h("b", "Nothing has been sent yet. "), `This file gives ${counts(trial)}.`), remarks(trial),
    gone > 0 && h("p", `${plural(gone, "row")} published before ${gone === 1 ? "is" : "are"} not in it, and will go on counting unless voided.`),
    trial.published.vanished.map((row) => h("small", row)),
    gone > 0 && source === "" && h("p", "To void one, open it from Matches."),
    h(".actions", action("publish", "Publish these changes", "primary"),
      gone > 0 && source !== "" && action("replace", "Void the rows that have gone", "danger")));
}
