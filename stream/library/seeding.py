"""Making a draw by rating: pots, a bracket, a round of close pairs, or even sides."""

from collections.abc import Sequence
from typing import Any

from stream.analysis.forecast.fixtures import with_newcomers
from stream.analysis.forecast.predict import states_of
from stream.analysis.forecast.sides import model_for_sides
from stream.analysis.leaderboard import balance as balancing
from stream.analysis.leaderboard import pairing
from stream.analysis.leaderboard.balance import Balance
from stream.analysis.leaderboard.pairing import Pairing
from stream.analysis.leaderboard.seeding import Seed, Tie, into_bracket, into_pots, seeds
from stream.errors import RatingsError, option
from stream.ledger.history import History
from stream.library.dates import When, time_of
from stream.library.names import one_or_more
from stream.library.replay import history_as_of
from stream.library.sources import Results, choose, load_for, only_one
from stream.models.settings import ModelSelection, Overrides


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
    rematches: bool = False,
    newcomers: str | Sequence[str] = (),
    **options: Any,
) -> Pairing:
    """Close pairs that have not met since `start`, or with `rematches` the closest of all.

    A team that the pool lacks is a newcomer, unless its name looks misspelt and is not one of the
    `newcomers`. `options` are those of `replay`.
    """
    history = with_newcomers(_history(results, **options), teams or (), one_or_more(newcomers))
    first = None if start is None else time_of(start, option("start"))
    return pairing.pair(history, seeds(history, teams), first, rematches=rematches)


def balance(
    results: Results,
    players: Sequence[str],
    *,
    sides: int = 2,
    together: Sequence[Sequence[str]] = (),
    newcomers: str | Sequence[str] = (),
    **options: Any,
) -> Balance:
    """Split players into the most even sides. Each list in `together` stays on one side.

    Newcomers are taken as `pair` takes them. `options` are those of `replay`.
    """
    if isinstance(players, str) or any(isinstance(friends, str) for friends in together):
        raise RatingsError("`players` is a list of names, and `together` a list of such lists.")
    balancing.check_size(len(players), sides)
    history = with_newcomers(_history(results, **options), players, one_or_more(newcomers))
    model = model_for_sides(history)
    history = history.choosing(ModelSelection((model,)))
    return balancing.balance(states_of(history), history, players, sides, together)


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
    history = only_one(load_for(settings, results, pool=pool, **reading))
    return history_as_of(history, choose(model, preset, settings), as_of, fits=True)
