// What an arena's table adds: its categories, and the chance that each entrant beats each other.

import { h } from "../dom.js";
import { capital, count, percent, plural } from "../format.js";
import { card, heatCell } from "../parts.js";

const MATRIX_SIZE = 12;
const MOST_CATEGORIES = 50;

/** A label with very many texts, such as a voter, is not a category. */
export function categoryPicker(page) {
  const select = h("select", { "aria-label": "Category", hidden: !page.params.where, onchange: () => page.choose({ where: select.value }) });
  let shown;
  page.keepFresh(async () => {
    const { labels = [] } = await page.read("labels", { limit: MOST_CATEGORIES }).catch(() => ({}));
    const categories = labels.filter(({ total }) => total > 1 && total <= MOST_CATEGORIES).map(({ name, commonest }) => [name, commonest.map(({ text }) => text).sort()]);
    // Only on a change, as new options would close the list while somebody is choosing.
    if (shown === (shown = JSON.stringify(categories))) return;
    select.replaceChildren(h("option", { value: "" }, "All results"), ...categories.map(([name, texts]) =>
      h("optgroup", { label: capital(name) }, texts.map((text) => h("option", { value: `${name}=${text}` }, text)))));
    select.value = page.params.where ?? "";
    select.hidden = !categories.length && !page.params.where;
  });
  return select;
}

export function winMatrix(page) {
  const load = () => page.read("matrix", { top: MATRIX_SIZE, where: page.params.where, as_of: page.params.as_of });
  return page.panel(load, ({ teams, chances, results, observed }) => {
    const cell = (i, j) => {
      const record = results[i][j] ? `It took ${percent(observed[i][j])} of their ${plural(results[i][j], "meeting")}.` : "They have not met.";
      return heatCell("td", chances[i][j], `${teams[i]} beats ${teams[j]}: ${percent(chances[i][j])}. ${record}`, Math.round(100 * chances[i][j]));
    };
    return teams.length > 1 && card("Who beats whom", [
      h(".matrix", h("table",
        h("thead", h("tr", h("td"), teams.map((team, j) => h("th", { scope: "col", title: team, abbr: team }, j + 1)))),
        h("tbody", teams.map((team, i) => h("tr", h("th", { scope: "row" }, h("span.clipped", `${i + 1}. `, h("bdi", team))), teams.map((_, j) => (i === j ? h("td") : cell(i, j)))))))),
      h("p.note", `Bradley–Terry's chance, in per cent, that the row beats the column, among the best ${count(teams.length)}. A draw counts as half a win.`),
    ]);
  }, { lines: 0, onError: () => null });
}
