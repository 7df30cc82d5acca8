"""Forecast chances against how often they came true."""

from pathlib import Path

import numpy as np

from stream.analysis.evaluate.backtest import Backtest
from stream.columns.matches import OUTCOMES
from stream.library.plots import COLOURS, plotting

_TITLES = ("Home win", "Draw", "Away win")
_Z = 1.96


def plot_calibration(report: Backtest, path: str | Path) -> None:
    models = list(dict.fromkeys(point.model for point in report.calibration))
    matches = report.scores[-1].matches
    fewest = min(20, matches // 50)
    with plotting(path, size=(10.0, 4.4)) as figure:
        panels = figure.subplots(1, 3, sharex=True, sharey=True)
        for axes, outcome, title in zip(panels, OUTCOMES, _TITLES, strict=True):
            axes.plot([0, 1], [0, 1], color="#999999", linewidth=1, linestyle="--")
            for model, colour in zip(models, COLOURS, strict=False):
                points = [
                    (point.matches, point.forecast, point.observed)
                    for point in report.calibration
                    if (point.model, point.outcome) == (model, outcome) and point.matches >= fewest
                ]
                count, forecast, observed = np.array(points).reshape(-1, 3).T
                axes.plot(forecast, observed, "o-", color=colour, ms=4, lw=1, label=model)
                axes.vlines(forecast, *_wilson_interval(observed, count), color=colour, alpha=0.4)
            axes.set(title=title, xlabel="Forecast chance", aspect="equal")
            axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        panels[0].set_ylabel("Share that came true, with 95% interval")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
        figure.suptitle(f"Calibration on {described(report)}")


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
