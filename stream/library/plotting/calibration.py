"""Forecast chances against how often they came true."""

from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stream.analysis.evaluate.backtest import Backtest
from stream.analysis.evaluate.season_ranges import SeasonRange
from stream.library.plotting.figure import COLOURS, plotting
from stream.models.blend.forecaster import BLEND

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLES = {"home": "Home win", "draw": "Draw", "away": "Away win", "win": "Win among many sides"}
_MARKET_TITLES = {"total": "Totals: over", "handicap": "Handicaps: home covers"}
_CAME_TRUE = "Share that came true, with 95% interval"
_POOLS_OWN = "#222222"
_Z = 1.96


def plot_calibration(report: Backtest, path: str | Path, title: str = "Calibration") -> None:
    """Outcomes in a row. Totals, handicaps and seasons go below, where the report has them."""
    markets = list(dict.fromkeys(point.market for point in report.lines))
    has_more = bool(markets or report.seasons)
    fewest = min(20, report.scores[-1].matches // 50)
    outcomes = [o for o in _TITLES if any(point.outcome == o for point in report.calibration)]
    size = max(3.33 * len(outcomes), 6.0), 8.0 if has_more else 4.4
    with plotting(path, size=size) as figure:
        panels = figure.subplots(1 + has_more, len(outcomes), squeeze=False)
        for axes, outcome in zip(panels[0], outcomes, strict=True):
            _plot_outcome(_square(axes, _TITLES[outcome]), report, outcome, fewest)
        panels[0, 0].set_ylabel(_CAME_TRUE)
        spare = list(panels[1:].flat)
        for market in markets:
            axes = _square(spare.pop(0), _MARKET_TITLES[market])
            points = [p for p in report.lines if p.market == market and p.offers >= 5 * fewest]
            rows = np.array([(p.forecast, p.observed, _Z * p.stderr) for p in points]).reshape(
                -1, 3
            )
            axes.errorbar(
                rows[:, 0], rows[:, 1], rows[:, 2], fmt="o-", color=_POOLS_OWN, ms=4, lw=1
            )
            panels[1, 0].set_ylabel(_CAME_TRUE)
        if report.seasons:
            _plot_seasons(spare.pop(0), report.seasons)
        for axes in spare:
            axes.set_axis_off()
        figure.legend(
            *panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=6
        )
        figure.suptitle(f"{title} on {described(report)}")


def _square(axes: "Axes", title: str) -> "Axes":
    axes.plot([0, 1], [0, 1], color="#999999", linewidth=1, linestyle="--")
    axes.set(title=title, xlabel="Forecast chance", aspect="equal")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return axes


def _plot_outcome(axes: "Axes", report: Backtest, outcome: str, fewest: int) -> None:
    models = list(dict.fromkeys(point.model for point in report.calibration))
    for model, own in zip(models, cycle(COLOURS)):
        points = [
            (point.matches, point.forecast, point.observed)
            for point in report.calibration
            if (point.model, point.outcome) == (model, outcome) and point.matches >= fewest
        ]
        count, forecast, observed = np.array(points).reshape(-1, 3).T
        colour = _POOLS_OWN if model == BLEND else own
        axes.plot(forecast, observed, "o-", color=colour, ms=4, lw=1, label=model)
        axes.vlines(forecast, *_wilson_interval(observed, count), color=colour, alpha=0.4)


def _plot_seasons(axes: "Axes", seasons: list[SeasonRange]) -> None:
    rows = [(s.expected_points, s.points_low, s.points_high, s.points, s.inside) for s in seasons]
    expected, low, high, points, inside = np.array(rows).T
    axes.vlines(expected, low, high, color="#dddddd", linewidth=1, zorder=1)
    axes.scatter(expected, points, s=5, c=np.where(inside, _POOLS_OWN, COLOURS[1]).tolist())
    axes.set(title=f"Seasons: {1 - inside.mean():.1%} outside", box_aspect=1)
    axes.set(xlabel="Points expected before the season", ylabel="Final points, and the 95% range")


def described(report: Backtest) -> str:
    count = report.scores[-1].matches
    matches = f"{count:,} match" + "es" * (count != 1)
    if report.first_match == report.last_match:
        return matches
    return f"{matches} from {report.first_match[:10]} to {report.last_match[:10]}"


def _wilson_interval(share: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    extra = _Z**2 / count
    centre, half = share + extra / 2, np.sqrt(extra * share * (1 - share) + extra**2 / 4)
    return (centre - half) / (1 + extra), (centre + half) / (1 + extra)
