"""Making a draw by rating: pots, a bracket, or a round of close pairs."""

from collections.abc import Sequence
from typing import Any

from stream.analysis.leaderboard import pairing
from stream.analysis.leaderboard.pairing import Pairing
from stream.analysis.leaderboard.seeding import Seed, Tie, into_bracket, into_pots, seeds
from stream.errors import option
from stream.ledger.history import History
from stream.library.dates import When, time_of
from stream.library.replay import history_as_of
from stream.library.sources import Results, choose, load, only_one
from stream.models.settings import Overrides


def seed_pots(
    results: Results, pots: int, teams: Sequence[str] | None = None, **options: Any
) -> list[Seed]:
    """The teams best first, each with its pot. `options` are those of `replay`."""
    return into_pots(seeds(_history(results, **options), teams), pots)


def seed_bracket(results: Results, teams: Sequence[str] | None = None, **options: Any) -> list[Tie]:
    """The first round from top to bottom, with byes. `options` are those of `replay`."""
    return into_bracket(seeds(_history(results, **options), teams))


def pair(
    results: Results,
    teams: Sequence[str] | None = None,
    *,
    start: When | None = None,
    **options: Any,
) -> Pairing:
    """Close pairs that have not met since `start`. `options` are those of `replay`."""
    history = _history(results, **options)
    first = None if start is None else time_of(start, option("start"))
    return pairing.pair(history, seeds(history, teams), first)


def _history(
    results: Results,
    *,
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    as_of: When | None = None,
    **reading: Any,
) -> History:
    history = only_one(load(results, pool=pool, **reading))
    return history_as_of(history, choose(model, preset, settings), as_of, fits=True)
