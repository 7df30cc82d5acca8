"""Scoring forecasts, and tuning settings to make them better."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from stream.analysis.evaluate import backtest as scoring
from stream.analysis.evaluate import fit as tuning
from stream.analysis.evaluate.lines import score_lines
from stream.analysis.evaluate.season_ranges import season_ranges
from stream.errors import UnknownNameError
from stream.ledger.history import History
from stream.library.dates import When, window
from stream.library.plotting.calibration import plot_calibration
from stream.library.sources import Results, choose, load_for
from stream.models.settings import ModelSelection, Overrides

if TYPE_CHECKING:
    import polars as pl

PARTS = {"outcomes": "scores", "lines": "lines", "seasons": "seasons"}
"""What a backtest can be of, and the field of the report that holds it."""


def backtest(
    results: Results,
    *,
    start: When | None = None,
    until: When | None = None,
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    control: str | Sequence[str] | None = None,
    of: str = "outcomes",
    plot: str | Path | None = None,
    **reading: Any,
) -> "pl.DataFrame":
    """A row of scores for each model, for bookmakers if there are odds, and for base rates.

    Every result from `start` to before `until` is scored, by a forecast from earlier results.
    `bradley-terry` is scored by cross-validation. `plot` names a file for the calibration plot.
    `of="lines"` gives totals and handicaps instead, and `of="seasons"` each team's range of points.
    """
    import polars as pl

    histories = load_for(settings, results, pool=pool, **reading)
    choice = choose(model, preset, settings).controlling(control, None)
    if of not in PARTS:
        raise UnknownNameError("part of a backtest called", of, PARTS)
    report = backtest_of(histories, choice, start, until, plot, [of])
    return pl.DataFrame(msgspec.to_builtins(getattr(report, PARTS[of])))


def fit(
    results: Results,
    *,
    start: When | None = None,
    until: When | None = None,
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    tune: str | Sequence[str] = (),
    progress: tuning.Progress | None = None,
    **reading: Any,
) -> tuning.Fit:
    """Tune settings on the results before `until`, and measure the gain on the rest.

    Without `until`, the last fifth of the results is held out. `tune` lists the only settings to
    move, as in "elo.k". Pass the answer's `models` as `settings` to any other function.
    """
    histories, choice = (
        load_for(settings, results, pool=pool, **reading),
        choose(model, preset, settings),
    )
    return fit_of(
        histories, choice, start, until, [tune] if isinstance(tune, str) else tune, progress
    )


def backtest_of(
    histories: Sequence[History],
    choice: ModelSelection,
    start: When | None,
    until: When | None,
    plot: str | Path | None,
    parts: Collection[str],
) -> scoring.Backtest:
    """A plot shows every part."""
    chosen, period = [h.choosing(choice, fits=True) for h in histories], window(start, until)
    report = scoring.backtest(chosen, *period)
    if plot is not None or "lines" in parts:
        report = msgspec.structs.replace(report, lines=score_lines(chosen, *period))
    if plot is not None or "seasons" in parts:
        report = msgspec.structs.replace(report, seasons=season_ranges(chosen, *period))
    if plot is not None:
        plot_calibration(report, plot)
    return report


def fit_of(
    histories: Sequence[History],
    choice: ModelSelection,
    start: When | None,
    until: When | None,
    tune: Sequence[str],
    progress: tuning.Progress | None,
) -> tuning.Fit:
    first, end = window(start, until)
    return tuning.fit(
        [history.choosing(choice) for history in histories],
        None if start is None else first,
        None if until is None else end,
        tune=tune,
        progress=progress,
    )
