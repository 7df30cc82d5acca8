// How the pool's sources compare, where they differ, and which names seem to be one team.

import { h } from "../dom.js";
import { capital, count, day, percent, plural } from "../format.js";
import { DECIDERS } from "../panels/match-reports.js";
import { card, empty, grid, layout, pager } from "../parts.js";
import { aliasEvent, postButton, readMatch, repairOf } from "../repairs.js";

const PAGE_SIZE = 10;
const MOST_LISTED = 100;
const ENDING = ["home_score", "away_score", "outcome", "shootout"];
const sourceName = (source) => h("bdi.clipped", { title: source }, source ?? "No source");

export default function sources(page) {
  const survey = () => page.read("sources");
  const names = page.panel(() => Promise.all([survey(), page.read("aliases")]), (answers) => aliasesOf(page, ...answers), { lines: 3 });
  const disputes = page.panel(() => page.read("disputes", { start: page.params.start, limit: PAGE_SIZE }), ({ rows, total }) => [
    total ? h("ul.entries", rows.map((dispute) => disputeOf(page, dispute))) : empty("No disputes", "Wherever two sources report a match, they agree or a repair has settled it."),
    total > 0 && pager(Number(page.params.start ?? 0), PAGE_SIZE, total, (start) => page.choose({ start })),
  ]);
  return layout(
    { eyebrow: page.pool.pool, title: "Sources", lead: "A match counts once, however many sources report it." },
    card("Who reports what", page.panel(survey, (data) => comparison(page, data), { lines: 3 })),
    h(".columns.even", card("Disputes", disputes), card("Names", names)));
}

function comparison(page, { sources: all, trust, merge, within_hours, next_revision }) {
  const trusting = (names) => () => ({ type: "sources", trust: names, merge, within_hours, revision: next_revision });
  const button = ({ source, trust: place }) => {
    const others = trust.filter((name) => name !== source);
    return place === 1 ? postButton(page, "Untrust", trusting(others), `${source} is no longer trusted above the others.`)
      : postButton(page, "Trust most", trusting([source, ...others]), `Where sources differ, ${source} now counts.`);
  };
  const columns = [
    ["Source", "name"], ["Trust", "number.wide", "Its place in the order of trust"], ["Matches", "number.wide"], ["Covers", "number.wide"],
    ["Shared", "number.wide", "Matches that another source reports too"], ["First", "number.wide", "Of those, how many it reported first"], ["Outvoted", "number"], [""],
  ];
  return grid(columns, all.slice(0, MOST_LISTED).map((row) => [
    sourceName(row.source), row.trust ?? "–", count(row.matches), percent(row.coverage), count(row.shared), count(row.first), count(row.outvoted),
    row.source != null && button(row),
  ]));
}

function disputeOf(page, { match_id, played_at, home, away, decided_by, reports }) {
  const { source } = reports.find((claim) => claim.counts);
  const settle = (claim) => async () => {
    const report = await readMatch(page.pool.pool, match_id, source);
    if (report.decided_by === "repair") throw new Error("Somebody has just settled this match.");
    const ending = Object.fromEntries(ENDING.map((name) => [name, claim[name] ?? undefined]));
    return { ...report.event, ...repairOf(report), home, away, ...ending };
  };
  const said = (claim) => [
    claim.home_score != null ? `${claim.home_score} – ${claim.away_score}` : claim.outcome === "draw" ? "Draw" : `${capital(page.words[claim.outcome])} win`,
    claim.shootout && `, ${page.words[claim.shootout]} on a shootout`,
  ];
  return h("li.dispute",
    h("div", h("a", { href: page.matchLink({ match_id, source }) }, h("bdi", home), " v ", h("bdi", away)), h("small", `${day(played_at)}. ${DECIDERS[decided_by]}`)),
    reports.map((claim) => h(".claim", sourceName(claim.source), claim.counts && h("span.tag.good", "Counts"), h("b", said(claim)),
      postButton(page, "This is right", settle(claim), "The dispute is settled."))));
}

/** Those suggested, and then those in force. */
function aliasesOf(page, { suggested_aliases }, held) {
  const alias = (name, same_as) => () => aliasEvent(held, name, same_as);
  const entry = (name, same_as, remark, button) => h("li", h("div", h("bdi", name), " → ", h("bdi", same_as), h("small", remark)), button);
  const suggested = suggested_aliases.map(({ name, same_as, matches, against }) =>
    entry(name, same_as, `${plural(matches, "match coincides", "matches coincide")} in time, opponent and score${against ? `, and ${plural(against, "does", "do")} not` : ""}.`,
      postButton(page, `Same ${page.words.team}`, alias(name, same_as), `${name} now counts as ${same_as}.`)));
  const inForce = held.filter(({ name, same_as }) => name !== same_as).map(({ name, same_as }) =>
    entry(name, same_as, "They count as one.", postButton(page, "Part them", alias(name, name), `${name} now counts by itself.`)));
  const entries = [...suggested, ...inForce];
  if (!entries.length) return empty("No names to join", "A suggestion appears when two sources report the same matches under different names.");
  return [h("ul.entries", entries.slice(0, MOST_LISTED)), entries.length > MOST_LISTED && h("p.note", `These are the first ${MOST_LISTED} of ${count(entries.length)}.`)];
}
