// A match's history: every report and repair, and when it was recorded.

import { h } from "../dom.js";
import { day, moment, percent } from "../format.js";
import { versus } from "../match-cards.js";
import { card } from "../parts.js";

const MOST_REPORTS = 100;

export const DECIDERS = {
  trust: "The most trusted source's result counts.",
  majority: "The result that most sources give counts.",
  arrival: "The first to arrive counts.",
  repair: "A repair by hand decides what counts.",
};

export function reportsOf(page, { reports, decided_by, before_start, event: counted }) {
  const entry = ({ event, recorded_at, current }) => h(`li.${current ? "" : "superseded"}`,
    h("div", h("span", event.type === "void" ? "Void" : [versus(event), `, ${day(event.played_at)}`]),
      h("small", event.by_hand ? "By hand" : h("bdi", event.source ?? "No source"),
        recorded_at && [" · ", h("a", { href: page.link("table", { known_at: recorded_at }), title: "The table as it was then known" }, moment(recorded_at))])),
    h(".actions", h("span.tag.quiet", !current ? "Replaced" : event.type === "fixture" ? "Fixture" : event.revision ? `Revision ${event.revision}` : "Report")));
  const isDisputed = DECIDERS[decided_by] && decided_by !== "repair";
  return card("Reports", [
    h("ul.entries.reports", reports.slice(-MOST_REPORTS).map(entry)),
    reports.length > MOST_REPORTS && h("p.note", `These are the last ${MOST_REPORTS}.`),
    DECIDERS[decided_by] && h("p.note", isDisputed && "The sources differ. ", DECIDERS[decided_by], isDisputed && [" ", h("a", { href: page.link("sources") }, "Settle it")]),
    counted.type === "result" && before_start?.forecast.p_home != null && h("p.note", "The last forecast published before it started gave ",
      ["home", "draw", "away"].map((side) => `${percent(before_start.forecast[`p_${side}`])} ${page.words[side] ?? side}`).join(", "), "."),
  ]);
}
