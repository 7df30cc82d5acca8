// Results and fixtures, and a forecast for any two teams.

import { h } from "../dom.js";
import { neutralTick } from "../form.js";
import { capital, day } from "../format.js";
import { fixtureCard, inPlay, resultCard, versus } from "../match-cards.js";
import { card, empty, field, layout, pager, teamSuggestions } from "../parts.js";

const PAGE_SIZE = 12;
const MOST_VOIDED = 999;

export default function matches(page) {
  const { words } = page;
  const list = (path, draw, nothing) => {
    const panel = page.panel(() => page.read(path, { start: page.params[path], limit: PAGE_SIZE }), ({ rows, total }) => [
      total ? h(".tiles", rows.map((match) => draw(page, match))) : nothing,
      pager(Number(page.params[path] ?? 0), PAGE_SIZE, total, (start) => {
        page.remember({ [path]: start });
        panel.refresh();
      }),
    ]);
    return panel;
  };
  const shown = () => Number(page.params.voided) || PAGE_SIZE;
  const showMore = () => {
    page.remember({ voided: Math.min(4 * shown(), MOST_VOIDED) });
    voided.refresh();
  };
  const voided = page.panel(() => page.read("voided", { limit: shown() + 1 }), (events) => events.length > 0 && card("Voided", [
    h("ul.entries", events.slice(0, shown()).map((event) => h("li",
      h("div", versus(event), h("small", day(event.played_at))),
      h("a.button", { href: page.matchLink(event, "enter") }, "Bring it back")))),
    events.length > shown() && shown() < MOST_VOIDED && h(".pager", h("button.button", { onclick: showMore }, "Show more")),
  ]), { lines: 1 });
  const onsubmit = (event) => {
    event.preventDefault();
    location.href = page.link("match", Object.fromEntries(new FormData(event.target)));
  };
  return layout(
    { eyebrow: page.pool.pool, title: "Matches" },
    card("Forecast any match", h("form.inset.row", { onsubmit },
      field(capital(words.home), "home", { required: true, list: "teams" }),
      field(capital(words.away), "away", { required: true, list: "teams" }),
      neutralTick(page),
      h("button.button.primary", "Forecast"), teamSuggestions(page)),
      page.details?.has_sides && h("a.more", { href: page.link("sides") }, "Forecast sides of players")),
    inPlay(page, PAGE_SIZE),
    card("Coming up", list("fixtures", fixtureCard, empty("No fixtures", "They appear here with their forecasts.", h("a.button", { href: page.link("enter") }, "Enter a fixture")))),
    card("Results", list("results", resultCard, empty("No results yet"))),
    voided);
}
