"""A history's results, as the API lists them."""

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.columns.matches import OUTCOMES
from stream.events.times import format_time
from stream.ledger.history import History


class Played(Struct, frozen=True):
    """The scores are null if only the outcome is known. A `revision` above 0 is a correction."""

    match_id: str
    played_at: str
    home: str
    away: str
    home_score: int | None
    away_score: int | None
    outcome: str
    neutral: bool
    competition: str | None
    revision: int


def involving(history: History, matches: Array, team: str | None) -> Array:
    """The indices of a team's matches, or of all."""
    if team is None:
        return np.arange(len(matches))
    number = history.team(team)
    return np.flatnonzero((matches["home"] == number) | (matches["away"] == number))


def played(history: History, arrivals: Array, indices: Array) -> list[Played]:
    """`arrivals` is that of the view that the history came from."""
    rows = zip(
        history.match_ids(indices),
        history.matches[indices],
        arrivals["revision"][indices].tolist(),
        strict=True,
    )
    return [
        Played(
            match_id=match_id,
            played_at=format_time(match["played_at"]),
            home=history.teams[match["home"]],
            away=history.teams[match["away"]],
            home_score=None if match["home_score"] < 0 else int(match["home_score"]),
            away_score=None if match["away_score"] < 0 else int(match["away_score"]),
            outcome=OUTCOMES[match["outcome"]],
            neutral=bool(match["neutral"]),
            competition=history.labels[match["competition"]] or None,
            revision=revision,
        )
        for match_id, match, revision in rows
    ]
