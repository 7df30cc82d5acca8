"""A pool's matches in play, with their chances."""

from math import isnan

import numpy as np
from msgspec import Struct

from stream.events.times import format_time
from stream.ledger.ledger import Ledger
from stream.models.blend.forecaster import BLEND
from stream.models.settings import voting


class InPlay(Struct, frozen=True):
    """One source's latest score. The chances are from the ratings as they now stand."""

    match_id: str
    source: str | None
    played_at: str
    home: str
    away: str
    minute: float | None
    home_score: int
    away_score: int
    p_home: float
    p_draw: float
    p_away: float
    model: str


def matches_in_play(ledger: Ledger, pool: int, page: slice) -> tuple[int, list[InPlay]]:
    """How many there are, and some of them, in the order that they started."""
    store, held, settings = ledger.store, ledger.in_play.held, ledger.settings_of(pool)
    own = np.flatnonzero(held.entries["pool"] == pool)
    order = np.lexsort([held.entries["match_id"][own], held.matches["played_at"][own]])
    scores = held.take(own[order][page])
    if not len(scores.minutes):
        return len(own), []
    forecasts = ledger.ratings.forecasts(settings, scores.fixtures())
    chances = forecasts.in_play(scores.minutes / ledger.rules.minutes_of(pool), scores.so_far())
    model = BLEND if len(voting(settings)) > 1 else voting(settings)[0]
    ids = store.ids.texts.take(scores.entries["match_id"]).strings()
    return len(own), [
        InPlay(
            match_id,
            store.labels[match["source"]] or None,
            format_time(match["played_at"], match["timed"]),
            store.teams[match["home"]],
            store.teams[match["away"]],
            None if isnan(minute) else minute,
            int(match["home_score"]),
            int(match["away_score"]),
            p_home,
            p_draw,
            p_away,
            model,
        )
        for match_id, match, minute, (p_home, p_draw, p_away) in zip(
            ids, scores.matches, scores.minutes.tolist(), chances[model].tolist(), strict=True
        )
    ]
