"""Answers that take a fresh pass over a pool's results: `bradley-terry`, and narrowed tables.

They are worked out on one thread of their own, from a copy, so they hold up neither rating nor
other reads. All the requests that queued during one pass share the next.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from stream.analysis.arena.fit import Fit, fit
from stream.analysis.arena.forecasts import FitForecaster
from stream.analysis.arena.leaderboard import Leaderboard, leaderboard_of
from stream.ledger.history import History
from stream.ledger.standings import Standing, standings_of
from stream.library.narrowing import conditions_in
from stream.models.blend.forecaster import Forecaster
from stream.models.bradley_terry import BRADLEY_TERRY, BradleyTerrySettings
from stream.models.settings import ModelSelection

_KEPT_FITS, _KEPT_TABLES = 2, 32


class Selection(NamedTuple):
    """Some of a pool's results: those with these labels, as LABEL=TEXT, from before a time."""

    where: Sequence[str] = ()
    until: int | None = None


_Key = tuple[Selection, BradleyTerrySettings]
T = TypeVar("T")


class Refits:
    """One pool at one moment, and what has been worked out from it."""

    def __init__(self, history: History, streamed: Forecaster) -> None:
        self.whole, self._streamed = history, streamed
        self._fits: dict[_Key, Fit] = {}
        self._tables: dict[_Key, Leaderboard] = {}

    def history(self, selection: Selection) -> History:
        history = self.whole.where(conditions_in(selection.where))
        return history if selection.until is None else history.until(selection.until)

    def fit(self, selection: Selection, settings: BradleyTerrySettings) -> Fit:
        if (key := (selection, settings)) not in self._fits:
            self._fits = _latest(self._fits, _KEPT_FITS) | {
                key: fit(self.history(selection), settings)
            }
        return self._fits[key]

    def leaderboard(self, selection: Selection, settings: BradleyTerrySettings) -> Leaderboard:
        if (key := (selection, settings)) not in self._tables:
            self._tables = _latest(self._tables, _KEPT_TABLES) | {
                key: leaderboard_of(self.fit(*key))
            }
        return self._tables[key]

    def standings(
        self, selection: Selection, model: str, *, intervals: bool = True
    ) -> list[Standing]:
        history, settings = self.history(selection), self.whole.settings.fitted
        if model != BRADLEY_TERRY or not settings:
            return standings_of(history.choosing(ModelSelection((model,))))
        if history.matches["lineup"].all():
            return []
        settings = settings if intervals else msgspec.structs.replace(settings, samples=0)
        return self.leaderboard(selection, settings).rows

    def forecaster(self) -> Forecaster | FitForecaster:
        settings = self.whole.settings.fitted
        if not settings or self.whole.matches["lineup"].all():
            return self._streamed
        return FitForecaster(self.fit(Selection(), settings), self._streamed)


class Refit(NamedTuple):
    """What a route gives `Service.answer` in place of an answer that needs such a pass.

    `work` also gets the offset of the last input that the refits reflect.
    """

    work: Callable[[Refits, int], object]


def _latest(kept: dict[_Key, T], room: int) -> dict[_Key, T]:
    """Leaves room for one more."""
    return dict(list(kept.items())[1 - room :])
