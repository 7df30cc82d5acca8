"""Scoring forecasts, and tuning settings to make them better."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from stream.analysis.evaluate import backtest as scoring
from stream.analysis.evaluate import fit as tuning
from stream.ledger.history import History
from stream.library.calibration_plot import plot_calibration
from stream.library.dates import When, window
from stream.library.sources import Results, choose, load
from stream.models.settings import ModelSelection, Overrides

if TYPE_CHECKING:
    import polars as pl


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
    plot: str | Path | None = None,
    **reading: Any,
) -> "pl.DataFrame":
    """A row of scores for each model, for bookmakers if there are odds, and for base rates.

    Every result from `start` to before `until` is scored, by a forecast from earlier results.
    `bradley-terry` is scored by cross-validation. `plot` names a file for the calibration plot.
    """
    import polars as pl

    histories = load(results, pool=pool, **reading)
    choice = choose(model, preset, settings).controlling(control, None)
    report = backtest_of(histories, choice, start, until, plot)
    return pl.DataFrame(msgspec.to_builtins(report.scores))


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
    histories, choice = load(results, pool=pool, **reading), choose(model, preset, settings)
    return fit_of(
        histories, choice, start, until, [tune] if isinstance(tune, str) else tune, progress
    )


def backtest_of(
    histories: Sequence[History],
    choice: ModelSelection,
    start: When | None,
    until: When | None,
    plot: str | Path | None,
) -> scoring.Backtest:
    report = scoring.backtest(
        [h.choosing(choice, fits=True) for h in histories], *window(start, until)
    )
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
