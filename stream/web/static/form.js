// Forms that write.

import { h, redraw } from "./dom.js";

/** A form that is disabled while `submit` runs, and shows what it returns or throws. */
export function form(submit, ...content) {
  const [fields, answer] = [h("fieldset", content), h(".answer", { role: "status" })];
  const onsubmit = async (event) => {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target, event.submitter));
    fields.disabled = answer.inert = true;
    try {
      redraw(answer, await submit(values));
    } catch (problem) {
      redraw(answer, h("p.refused", { role: "alert" }, problem.rejected?.length === 1 ? problem.rejected[0].reason : problem.message));
    }
    fields.disabled = answer.inert = false;
    (event.submitter?.isConnected ? event.submitter : fields.querySelector("button"))?.focus();
  };
  // An answer, and any button in it, is about the values that were sent.
  fields.addEventListener("input", () => answer.replaceChildren());
  return h("form.inset", { onsubmit }, fields, answer);
}

/** A button that tells `submit` which was pressed, in `action`. */
export const action = (name, label, style = "", attributes = {}) =>
  h(`button.button.${style}`, { name: "action", value: name, ...attributes }, label);

export const tick = (label, name, checked) => h("label.tick", h("input", { type: "checkbox", name, checked }), label);

/** Starts ticked in a pool whose every match is neutral. */
export const neutralTick = ({ words, details }, checked = details?.results > 0 && !details.has_home_sides) =>
  tick(words.hasVenues ? "Neutral venue" : "Neither side has an advantage", "neutral", checked);
