"""A table as a club would publish it: who is active, who is new, and who is left out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from msgspec.structs import replace

from stream.accel.compiled import Array
from stream.analysis.arena.votes import have_no_order
from stream.analysis.forecast.fixtures import competition_named
from stream.analysis.leaderboard.activity import active_teams
from stream.errors import RatingsError, option
from stream.events.times import DAY, format_time
from stream.ledger.appearances import NEVER, tally
from stream.ledger.history import History
from stream.ledger.standings import Standing
from stream.models.registry import model_of
from stream.models.settings import Settings

ESTABLISHED = 10
"""With fewer results than this, a rating is provisional."""
CAUTION = 2.0
"""How many standard deviations below its rating a team's cautious bound is."""


@dataclass(frozen=True)
class Listing:
    """Which teams a table lists, and in what order. No rating depends on it."""

    min_played: int | None = None
    active_within: float | None = None
    """In days before the last result."""
    competition: str | None = None
    cautious: bool = False

    def __post_init__(self) -> None:
        for name in ("min_played", "active_within"):
            if (value := getattr(self, name)) is not None and not value >= 0:
                raise RatingsError(f"{option(name)} must be 0 or more, not {value}.")


def listed(rows: Sequence[Standing], history: History, listing: Listing) -> list[Standing]:
    """One pool's rows, with `last_played`, `active` and `provisional`, as the listing asks."""
    if not rows:
        return []
    times, numbers = history.matches["played_at"], history.team_numbers
    active, wanted = _active_and_wanted(history, listing)
    last_times = times[history.last_matches].tolist()
    dates = {time: format_time(time) if time else None for time in set(last_times)}
    are_sided = len(history.lineups.participants) and np.all(history.matches["lineup"])
    idle = idle_models(history.settings) if are_sided else set()
    # A first round is still only so many pairs, whose equal starts are all there is to go on.
    is_divided = history.groups.max() > 1 and history.played.max() > 1
    groups = history.groups.tolist() if is_divided else [None] * len(history.teams)
    table = [
        replace(
            row,
            group=groups[team],
            last_played=dates[last_times[team]],
            active=active[team],
            provisional=row.played < ESTABLISHED,
        )
        for row in rows
        if wanted[team := numbers[row.team]] and row.model not in idle
    ]
    if listing.cautious:
        return _by_cautious_bound(table, rows)
    return table if listing == Listing() and not is_divided else ranked_again(table)


def ranked_again(rows: Iterable[Standing]) -> list[Standing]:
    """Each model's rows numbered from 1 in each group, after some were left out."""
    return _ranked(rows, lambda row: row.rating if row.cautious is None else row.cautious)


def _ranked(rows: Iterable[Standing], key: Callable[[Standing], float]) -> list[Standing]:
    table = []
    for _, of_model in groupby(rows, lambda row: row.model):
        ordered = sorted(of_model, key=lambda row: (row.group or 0, -key(row), row.team))
        for _, of_group in groupby(ordered, lambda row: row.group):
            ranks: dict[float, int] = {}
            for place, row in enumerate(of_group, 1):
                table.append(replace(row, rank=ranks.setdefault(key(row), place)))
    return table


def _active_and_wanted(history: History, listing: Listing) -> tuple[list[bool], list[bool]]:
    matches, last = history.matches, history.last_matches
    if listing.competition:
        label = competition_named(history, listing.competition)
        matches = matches[matches["competition"] == label]
        last = tally(matches, history.lineups, len(history.teams))[1]
    wanted: Array = (last != NEVER) & (history.played >= (listing.min_played or 0))
    if have_no_order(history):
        return wanted.tolist(), wanted.tolist()
    if listing.active_within is None or not len(matches):
        return active_teams(matches, history.lineups, last).tolist(), wanted.tolist()
    times = matches["played_at"]
    wanted &= times[-1] - times[last] <= listing.active_within * DAY
    return wanted.tolist(), wanted.tolist()


def idle_models(settings: Settings) -> set[str]:
    """In a pool with no pairs: those that rate only pairs, unless that is all of them."""
    idle = {name for name, values in settings.items() if not model_of(values).rates_sides}
    return idle if len(idle) < len(settings) else set()


def minor_models(settings: Settings, sided: int, results: int) -> set[str]:
    """Those that skip most of a pool's results, as in a doubles ladder with some singles."""
    return idle_models(settings) if 2 * sided > results else set()


def no_cautious_bound(model: str) -> RatingsError:
    return RatingsError(
        f"{option('cautious', True)} ranks by rating less uncertainty, which {model} does not "
        f"have. Choose a model that does, as in {option('model', 'skill')}."
    )


def _by_cautious_bound(table: list[Standing], whole: Sequence[Standing]) -> list[Standing]:
    """Models without uncertainty have no bound, and are left out."""
    if all(row.uncertainty is None for row in whole):
        raise no_cautious_bound(whole[0].model)
    return ranked_again(
        replace(row, cautious=row.rating - CAUTION * row.uncertainty)
        for row in table
        if row.uncertainty is not None
    )
