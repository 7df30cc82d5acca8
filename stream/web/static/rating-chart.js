// A team's rating over time, against its rivals, with restatements marked.

import { h } from "./dom.js";
import { day, digitsFor, fixed } from "./format.js";

const HEIGHT = 320;
const RIVAL_COLOURS = ["--series-1", "--series-2", "--series-3"];
const STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000];
const colour = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(name);

/** Gives a function that draws into the same element each time. */
export function ratingChart(signal) {
  const frame = h(".chart", { role: "img" });
  let plot;
  const resizing = new ResizeObserver(() => frame.clientWidth && plot?.setSize({ width: frame.clientWidth, height: HEIGHT }));
  resizing.observe(frame);
  addEventListener("theme", () => plot?.redraw(), { signal });
  signal.addEventListener("abort", () => {
    resizing.disconnect();
    plot?.destroy();
  });

  return (history, span) => {
    const { data, label, rivals, hasMarks } = seriesOf(history, span);
    const digits = digitsFor(history.matches[0].after);
    const value = (_, rating) => (rating == null ? "" : fixed(rating, digits));
    const axis = { stroke: colour("--quiet"), font: "12px Inter, sans-serif", ticks: { show: false }, grid: { stroke: colour("--line"), width: 1 } };
    const line = (title, name, width) => ({ label: title, value, width, stroke: colour(name), spanGaps: true, points: { show: false } });
    const marks = { ...line("Restated", "--mark", 2), paths: () => null, points: { show: true, size: 12, width: 3, fill: colour("--card") } };
    plot?.destroy();
    plot = new uPlot({
      width: frame.clientWidth || 300,
      height: HEIGHT,
      scales: { x: { time: false } },
      padding: [12, 36, 0, 0],
      cursor: { y: false },
      axes: [
        { ...axis, grid: { show: false }, size: 34, space: 110, incrs: STEPS, values: (_, xs) => xs.map(label) },
        { ...axis, size: 48, values: (_, ratings) => ratings.map((rating) => fixed(rating, Number.isInteger(ratings[1] - ratings[0]) ? 0 : 2)) },
      ],
      series: [
        { label: "When", value: (_, x) => (x == null ? "" : label(x)) },
        { ...line(history.team, "--accent", 3), points: { show: data[0].length < 3, size: 8 } },
        ...rivals.map((rival, index) => line(rival.team, RIVAL_COLOURS[index], 1.25)),
        ...(hasMarks ? [marks] : []),
      ],
    }, data, frame);
    frame.setAttribute("aria-label", `The rating of ${history.team} over time. The table below has the same figures.`);
    return frame;
  };
}

/** The x axis counts matches, so that a summer break takes no room and a day's games each have a point. */
function seriesOf({ matches, rivals, restatements, rated }, span) {
  const shown = matches.slice(-span);
  const times = shown.map((match) => Date.parse(match.played_at));
  const ratings = shown.map((match) => match.after);
  if (times[0] === times.at(-1) && shown.length > 1) {
    return { data: [[...shown.keys()], ratings], label: (x) => `Match ${rated - shown.length + x + 1}`, rivals: [] };
  }
  // A rival has the rating that it held when each match was over.
  const others = rivals.map((rival) => {
    const played = rival.played_at.map(Date.parse);
    return times.map((time) => rival.ratings[played.findLastIndex((each) => each <= time)] ?? null);
  });
  // Each restatement is marked at the team's last match on or before its date.
  const restated = new Set(restatements?.map(({ played_at }) => times.findLastIndex((time) => time <= Date.parse(played_at))));
  restated.delete(-1);
  const marks = restated.size ? [ratings.map((rating, index) => (restated.has(index) ? rating : null))] : [];
  return { data: [[...times.keys()], ratings, ...others, ...marks], label: (x) => (x in times ? day(times[x]) : ""), rivals, hasMarks: marks.length > 0 };
}
