"""Seeding teams by their ratings, into pots or a bracket."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from stream.analysis.arena.fit import fit
from stream.analysis.forecast.fixtures import check_distinct
from stream.analysis.seasons import named_seasons
from stream.analysis.simulation.brackets import seed_order
from stream.errors import RatingsError
from stream.ledger.appearances import appearances
from stream.ledger.history import History
from stream.models.loops import final_teams


class Seed(Struct, frozen=True, omit_defaults=True, gc=False):
    seed: int
    team: str
    rating: float
    pot: int | None = None


class Tie(Struct, frozen=True, gc=False):
    """A first-round match, or a bye. The winners of neighbouring ties meet next."""

    tie: int
    home_seed: int
    home: str
    away_seed: int | None
    away: str | None


def seeds(history: History, teams: Sequence[str] | None = None) -> list[Seed]:
    """Best first, by the first of the pool's models. By default, the latest season's teams."""
    if teams is None:
        seasons = named_seasons(history.matches, history.labels)
        latest = history.matches[seasons[-1][1] if seasons else []]
        numbers = np.unique(
            appearances(np.concatenate([latest, history.fixtures]), history.lineups)[0]
        ).tolist()
    else:
        numbers = [history.team(name) for name in teams]
    check_distinct(history, numbers)
    if len(numbers) < 2:
        raise RatingsError("It takes at least two teams.")

    if history.settings.leading_fit:
        ratings = fit(history, history.settings.leading_fit).ratings.tolist()
    else:
        settings = next(iter(history.settings.values()))
        ratings = final_teams(settings, history.matches, history)["rating"].tolist()
    numbers.sort(key=lambda team: (-ratings[team], history.teams[team]))
    return [Seed(i, history.teams[team], ratings[team]) for i, team in enumerate(numbers, 1)]


def into_pots(seeded: Sequence[Seed], pots: int) -> list[Seed]:
    """Where the teams do not divide evenly, the first pots hold one more."""
    if not 1 <= pots <= len(seeded):
        raise RatingsError(f"{len(seeded)} teams can fill 1 to {len(seeded)} pots, not {pots}.")
    return [
        Seed(seeded[i].seed, seeded[i].team, seeded[i].rating, pot)
        for pot, members in enumerate(np.array_split(np.arange(len(seeded)), pots), 1)
        for i in members
    ]


def into_bracket(seeded: Sequence[Seed]) -> list[Tie]:
    """The best meet as late as they can, and get the byes."""
    order = seed_order(1 << (len(seeded) - 1).bit_length())
    return [
        Tie(tie, top + 1, seeded[top].team, low + 1, seeded[low].team)
        if low < len(seeded)
        else Tie(tie, top + 1, seeded[top].team, None, None)
        for tie, (top, low) in enumerate(zip(order[::2], order[1::2], strict=True), 1)
    ]
