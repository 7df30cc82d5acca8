"""A pool's table, ranked."""

from collections.abc import Sequence

import numpy as np
from msgspec import UNSET, Struct, UnsetType

from stream.accel.compiled import Array
from stream.ledger.history import History
from stream.models.loops import final_teams


class Standing(Struct, frozen=True, omit_defaults=True, gc=False):
    pool: str
    model: str
    rank: int
    team: str
    rating: float
    played: int
    uncertainty: float | None = None
    lower: float | None = None
    upper: float | None = None
    best_rank: int | None = None
    worst_rank: int | None = None
    """The range of ranks that the intervals allow."""
    cautious: float | None = None
    """The rating less twice its uncertainty, where the table is ranked by that."""
    group: int | None = None
    """From 1, the largest first, in a pool of groups that no result links. Ranks are within it."""
    last_played: str | UnsetType | None = UNSET
    """Null if the results have no dates. `listing.listed` fills in these three, and the group."""
    active: bool | None = None
    provisional: bool | None = None


def rank_teams(
    pool: str, model: str, names: Sequence[str], states: Array, played: Array
) -> list[Standing]:
    """Every team with a result, best first. Equal ratings share a rank and go by name."""
    ratings, counts = states["rating"].tolist(), played.tolist()
    has_spread = "uncertainty" in (states.dtype.names or ())
    spreads = states["uncertainty"].tolist() if has_spread else [None] * len(names)
    ranked = sorted(np.flatnonzero(played).tolist(), key=lambda t: (-ratings[t], names[t]))
    ranks: dict[float, int] = {}
    return [
        Standing(
            pool,
            model,
            ranks.setdefault(ratings[t], place),
            names[t],
            ratings[t],
            counts[t],
            spreads[t],
        )
        for place, t in enumerate(ranked, 1)
    ]


def standings_of(history: History) -> list[Standing]:
    """The table after one pass over a history, model by model."""
    return [
        standing
        for model, settings in history.settings.items()
        for standing in rank_teams(
            history.pool,
            model,
            history.teams,
            final_teams(settings, history.matches, history),
            history.played,
        )
    ]
