// Title odds: the rest of the season, played out many times.

import { finished, read, send } from "../api.js";
import { h } from "../dom.js";
import { capital, count, modelName, percent } from "../format.js";
import { card, empty, failure, field, grid, heatCell, layout, progressBar, segments, staleMark, teamLink } from "../parts.js";

const FORMATS = [["season", "Season"], ["8", "Top-8 knockout"], ["16", "Top 16"]];
const MOST_PLACES = 24;
const MOST_TEAMS = 100;

export default function odds(page) {
  const progress = progressBar();
  let [quietly, format] = [true, page.params.format ?? (page.details?.has_sides ? "8" : "season")];

  async function request() {
    if (format === "season") return { pool: page.pool.pool, meetings: Number(page.params.meetings) || null, league: page.params.league || null };
    const { rows } = await page.read("table", { model: page.streamedModel, limit: format });
    return { pool: page.pool.pool, knockout: rows.map((row) => row.team), seeded: true };
  }

  async function simulate() {
    const wanted = await request();
    try {
      return await finished(await send("jobs/simulation", wanted, { quietly }), progress.show, page.signal);
    } catch (problem) {
      // Without the token, a visitor still sees the last such simulation that somebody ran.
      const done = problem.status === 401 ? await read("jobs", { pool: page.pool.pool, kind: "simulation", state: "done" }) : [];
      const last = done.find((job) => job.request && shapeOf(job.request) === shapeOf(wanted));
      if (!last) throw problem;
      const job = await read(`jobs/${last.id}`);
      return { ...job, isStale: job.offset < page.pool.history_changed_at };
    } finally {
      quietly = true;
    }
  }

  const unlock = () => h("button.button", { onclick: () => { quietly = false; panel.refresh(); } }, "Run with the token");
  const whichLeague = () => empty("Which league?", "This pool holds leagues that no match links.",
    field(`Any ${page.words.team} in it`, "league", {
      onchange: ({ target }) => {
        page.remember({ league: target.value });
        panel.refresh();
      },
    }));
  const onError = (problem, retry) => {
    if (problem.status === 401) return empty("No simulation has been run", "On this server, starting one needs the token.", unlock());
    if (problem.isCancelled) return empty("The simulation was cancelled", null, h("button.button", { onclick: retry }, "Run it again"));
    if (problem.status !== 422) return failure(problem, retry);
    if (/Which should be simulated/.test(problem.message)) return whichLeague();
    const roundRobin = !page.params.meetings && h("a.button", { href: page.link("odds", { meetings: "2", league: page.params.league }) }, page.words.hasVenues ? "Assume all meet home and away" : "Assume all meet twice");
    const knockout = h("a.button", { href: page.link("odds", { format: "8" }) }, "Play a knockout of the top 8");
    return /no fixtures left/.test(problem.message)
      ? empty("No fixtures are left to play", "Post the rest of the season, and its odds appear here.", roundRobin, knockout)
      : empty("Nothing to play out", problem.message);
  };
  const panel = page.panel(simulate, ({ result: simulation, isStale }) => [
    isStale && staleMark(unlock()),
    chancesOf(page, simulation),
    h("p.note", `${count(simulation.runs)} runs with ${simulation.model === "blend" ? "the models' blend" : `the ${modelName(simulation.model)} model`}. ${simulation.basis}`, h("span.widest", ` The grid has the chance of each ${simulation.teams[0]?.places ? "final place" : "round"}, in per cent.`)),
  ], { lines: 12, onError });

  return layout(
    { eyebrow: page.pool.pool, title: "Title odds", lead: "Played out thousands of times from today's ratings." },
    card("Who wins?", [progress, panel], segments("Format", FORMATS, format, (chosen) => {
      page.remember({ format: (format = chosen) });
      panel.refresh();
    })));
}

/** What was simulated, apart from which teams were on top and how often it was run. */
function shapeOf({ pool, runs, seed, knockout, ...rest }) {
  const given = Object.entries(rest).filter(([, value]) => value != null && value !== false);
  return JSON.stringify([knockout?.length, given.sort()]);
}

function chancesOf(page, { teams }) {
  const isLeague = teams[0]?.places != null;
  const steps = (team) => Object.entries(isLeague ? Object.fromEntries((team.places ?? []).map((chance, index) => [index + 1, chance])) : (team.stages ?? {}));
  const strip = (cells) => cells.length <= MOST_PLACES && h(`.places.${isLeague ? "" : "rounds"}`, cells);
  const heat = ([step, chance]) =>
    heatCell("span", Math.min(1, isLeague ? 1.8 * chance : chance), `${step}: ${percent(chance, 1)}`, chance >= 0.005 ? Math.round(100 * chance) : "");
  const columns = [
    [capital(page.words.team), "name"],
    ...(isLeague ? [["Points", "number.quiet"], ["Expected", "number.wide", "Expected points at the end"], ["Range", "number.wide.quiet", "Final points in 95% of runs"]] : []),
    ["Title", "number.strong"], ["", "meter.wide"], [strip(steps(teams[0]).map(([step]) => h("span", step))), "widest"],
  ];
  return grid(columns, teams.slice(0, MOST_TEAMS).map((team) => [
    teamLink(page, team.team),
    ...(isLeague ? [team.points?.toLocaleString("en-GB"), team.expected_points?.toFixed(1), `${team.points_low}–${team.points_high}`] : []),
    h("span", { title: `Standard error ${percent(team.title_stderr, 2)}` }, team.title ? percent(team.title, 1) : "–"),
    h(".gauge", { "--at": team.title }, h("i")),
    strip(steps(team).map(heat)),
  ]));
}
