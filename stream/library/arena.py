"""What an arena asks of `bradley-terry`, whichever models its pool has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from stream.analysis.arena import informative
from stream.analysis.arena import leaderboard as boards
from stream.analysis.arena.fit import Fit, fit
from stream.analysis.arena.informative import Comparison
from stream.analysis.arena.leaderboard import Leaderboard, WinMatrix
from stream.errors import RatingsError
from stream.ledger.history import History
from stream.library.dates import When
from stream.library.replay import history_as_of
from stream.library.sources import Results, choose, load_for, only_one
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.settings import ModelSelection, Overrides


def leaderboard(results: Results, **options: Any) -> Leaderboard:
    """The table with the controls' coefficients. `options` are those of `replay`."""
    return boards.leaderboard_of(_fit(results, **options))


def win_matrix(results: Results, *, top: int | None = None, **options: Any) -> WinMatrix:
    """The chance that each of the `top` teams beats each other. `options` are those of `replay`."""
    return boards.win_matrix(_fit(results, **options), top)


def informative_pairs(
    results: Results, count: int, teams: Sequence[str] | None = None, **options: Any
) -> list[Comparison]:
    """The next `count` comparisons that would narrow the leaderboard most, in order.

    `teams` may hold newcomers. `options` are those of `replay`.
    """
    return informative.informative_pairs(_fit(results, **options), count, teams)


def fit_of(history: History, choice: ModelSelection, as_of: When | None) -> Fit:
    if others := set(choice.models) - {BRADLEY_TERRY}:
        raise RatingsError(f"This is worked out by {BRADLEY_TERRY}, not by {min(others)}.")
    history = history_as_of(history, replace(choice, models=(BRADLEY_TERRY,)), as_of, fits=True)
    assert history.settings.fitted
    return fit(history, history.settings.fitted)


def _fit(
    results: Results,
    *,
    pool: str | None = None,
    model: str | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    as_of: When | None = None,
    control: str | Sequence[str] | None = None,
    anchor: str | None = None,
    **reading: Any,
) -> Fit:
    choice = choose(model, preset, settings).controlling(control, anchor)
    return fit_of(only_one(load_for(settings, results, pool=pool, **reading)), choice, as_of)
