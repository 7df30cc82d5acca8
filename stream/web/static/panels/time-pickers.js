// Going back in time: to the results played by a day, or to what had been recorded by a moment.

import { h } from "../dom.js";
import { DAY_MS, day, isoDay } from "../format.js";

/** Its last position is "now", which follows the results as they come. */
export function dateSlider(asOf, onChoose) {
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

/** A button, until it is wanted. Each new time makes the server read its log again, so it is sent whole. */
export function knownAtPicker(page) {
  const inUtc = (time) => new Date(time).toISOString().slice(0, 19);
  const known = Date.parse(page.params.known_at);
  if (Number.isNaN(known)) delete page.params.known_at;
  const input = h("input", { type: "datetime-local", step: 1, required: true, max: "9999-12-31T00:00", value: inUtc(known || Date.now()) });
  const onsubmit = (event) => {
    event.preventDefault();
    page.choose({ known_at: `${inUtc(`${input.value}Z`)}Z` });
  };
  const form = h("form.known", { onsubmit, hidden: !known }, h("label", "As known at (UTC)", input), h("button.button", "Show"));
  const onclick = () => {
    [opener.hidden, form.hidden] = [true, false];
    input.focus();
  };
  const opener = h("button.link.more", { type: "button", onclick, hidden: Boolean(known), title: "Without the results and corrections that came later" }, "As known…");
  return [opener, form];
}
