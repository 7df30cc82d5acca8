// Chooses the page from the address, and keeps it live.

import { read } from "./api.js";
import { h, nodes, redraw } from "./dom.js";
import { plural } from "./format.js";
import { Live } from "./live.js";
import { Page } from "./page.js";
import accuracy from "./pages/accuracy.js";
import enter from "./pages/enter.js";
import match from "./pages/match.js";
import matches from "./pages/matches.js";
import odds from "./pages/odds.js";
import reference from "./pages/reference.js";
import sides from "./pages/sides.js";
import sources from "./pages/sources.js";
import table from "./pages/table.js";
import team from "./pages/team.js";
import value from "./pages/value.js";
import { card, empty, failure, layout, notify, skeleton } from "./parts.js";
import { modelsOf } from "./words.js";

const PAGES = { table, team, match, matches, odds, sides, accuracy, sources, value, enter, reference };
const TABS = {
  table: "Table", matches: "Matches", odds: "Title odds", sides: "Pick sides", accuracy: "Accuracy", sources: "Sources", value: "Data value", enter: "Enter results",
};
const TAB_NEEDS = { sides: (pool) => pool?.has_sides || pool?.models.includes("skill"), sources: (pool) => pool?.has_sources };
const TAB_OF = { team: "table", match: "matches" };
const NEED_NO_POOL = [enter, reference];
const REFRESH_MS = 300;
const LISTED_POOLS = 500;

const [main, nav, chooser] = ["#page", "#nav", "#pool"].map((id) => document.querySelector(id));
const live = new Live(onEvent, soon);
const scrolledTo = new Map();
let [page, visits, entry, refreshing, restart, isStale] = [null, 0, null, null, false, false];

function onEvent(event) {
  if (event?.cause === "restatement" && event.part === 1) {
    const teams = new Set(event.changes.map((change) => change.team)).size;
    notify(`Ratings restated: ${event.parts > 1 ? "over " : ""}${plural(teams, page.words.team)} moved.`);
  }
  isStale = true;
  soon();
}

function soon() {
  refreshing ??= setTimeout(catchUp, REFRESH_MS);
}

/** Some inputs give no event: a score mended with no effect, a voided fixture, another pool. */
async function catchUp() {
  refreshing = null;
  const [shown, wasStale] = [page, isStale];
  isStale = false;
  if (wasStale && !restart) shown.refresh();
  const pools = await read("pools", {}, { quietly: true }).catch(() => null);
  if (!pools || shown.signal.aborted) return;
  const [before, pool] = [shown.pool, pools.find((each) => each.pool === shown.pool?.pool)];
  const isReshaped = before && !NEED_NO_POOL.includes(PAGES[shown.name]) && String(pool && modelsOf(pool)) !== String(shown.models);
  if (restart || isReshaped) return show();
  shown.pool = pool ?? before;
  drawChooser(pools);
  const hasChanged = pool?.changed_at !== before?.changed_at;
  if (hasChanged || (!wasStale && shown.name === "enter")) shown.refresh();
  if (hasChanged && pool) await followDetails(shown);
}

/** A second source or a first doubles match gives the pool another tab. */
async function followDetails(shown) {
  const details = await read("pool", { pool: shown.pool.pool }, { quietly: true }).catch(() => null);
  if (!details || shown.signal.aborted) return;
  const before = String(offeredTabs());
  shown.details = details;
  if (String(offeredTabs()) !== before) drawTabs();
}

function address() {
  const [path, search] = location.hash.slice(2).split("?");
  const name = location.pathname === "/docs" ? "reference" : path || "table";
  return [name, Object.fromEntries(new URLSearchParams(search))];
}

async function show() {
  const [[name, params], visit] = [address(), ++visits];
  page?.leave();
  const [pools, problem] = await read("pools", {}, { quietly: name === "reference" }).then((found) => [found], (error) => [[], error]);
  const largest = pools.reduce((a, b) => (b.results > a.results ? b : a), pools[0]);
  const pool = params.pool ? pools.find((each) => each.pool === params.pool) : largest;
  const details = pool && (await read("pool", { pool: pool.pool }).catch(() => null));
  if (visit !== visits) return;

  page = new Page(name, params, pool, details, live);
  live.follow(pool?.pool ?? params.pool);
  drawTabs();
  drawChooser(pools);

  const draw = Object.hasOwn(PAGES, name) ? PAGES[name] : missing;
  restart = !pool && !NEED_NO_POOL.includes(draw);
  const content = !restart ? draw(page) : problem ? bare(failure(problem, show)) : welcome(params.pool);
  main.replaceChildren(...nodes(content));
  document.title = `${params.team ?? main.querySelector("h1")?.textContent ?? TABS[TAB_OF[name] ?? name] ?? "Home"} · Rating Stream`;
}

const offeredTabs = () => Object.keys(TABS).filter((name) => name === page.name || !TAB_NEEDS[name] || TAB_NEEDS[name](page.details));

function drawTabs() {
  const tab = TAB_OF[page.name] ?? page.name;
  redraw(nav, offeredTabs().map((name) => h("a", { href: page.link(name), "aria-current": name === tab && "page" }, TABS[name])));
  const current = nav.querySelector("[aria-current]");
  nav.scrollLeft = current ? current.offsetLeft - (nav.clientWidth - current.clientWidth) / 2 : 0;
}

function drawChooser(pools) {
  const listed = pools.map((each) => each.pool).filter((name, index) => index < LISTED_POOLS || name === page.pool?.pool);
  // Only on a change, as new options would close the list while somebody is choosing.
  if (listed.length !== chooser.length || listed.some((name, index) => name !== chooser[index].value)) {
    chooser.replaceChildren(...listed.map((name) => h("option", { value: name }, name)));
  }
  chooser.value = page.pool?.pool ?? "";
  chooser.hidden = pools.length < (page.pool ? 2 : 1);
}

const bare = (content) => layout({ title: "Rating Stream" }, card(null, content));
const missing = () => bare(empty("There is no such page", null, h("a.button", { href: "/#/" }, "See the table")));

const welcome = (pool) =>
  bare(empty(
    pool ? `There is no pool called “${pool}” yet` : "No results yet",
    "Enter a result or drop in a file, and the table appears at once.",
    h("a.button.primary", { href: page.link("enter", { pool }) }, "Enter results"),
    h("a.button", { href: "/docs" }, "Post from a feed"),
  ));

chooser.addEventListener("change", () => {
  const tab = TAB_OF[page.name] ?? page.name;
  location.href = page.link(Object.hasOwn(TABS, tab) && !TAB_NEEDS[tab] ? tab : "table", { pool: chooser.value, model: null });
});
document.querySelector("#skip").addEventListener("click", () => main.focus());

/** Names this entry of the browser's history, so that coming back to it finds the same place. */
function arrive() {
  if (entry) scrolledTo.set(entry, scrollY);
  entry = history.state ?? `${Date.now()} ${visits}`;
  history.replaceState(entry, "");
  return scrolledTo.get(entry) ?? 0;
}

addEventListener("hashchange", async () => {
  const place = arrive();
  await show();
  main.focus({ preventScroll: true });
  const shown = page;
  if (place) await shown.loaded();
  if (shown === page) scrollTo(0, place);
});
history.scrollRestoration = "manual";
arrive();
main.replaceChildren(...nodes(bare(skeleton(8))));
show();
