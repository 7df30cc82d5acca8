"""How far a team's true strength may be from its rating, now or later."""

import numpy as np

from stream.accel.compiled import Array, Record
from stream.events.times import YEAR
from stream.models.kalman.count_filter import FOOTBALL_TOTAL
from stream.models.kalman.settings import KalmanSettings

_WIDENING = 1.25
"""The filter leaves out covariances and the jumps between seasons. This makes up for them on
football before 2014, the NFL before 2000 and the NBA before 2002."""


def strength_variance(
    s: KalmanSettings, pool: Record, teams: Array, time: float, matches: Array
) -> Array:
    """A gap g in strength moves a margin by 2.7·g, whose own variance is 2.7, in any sport."""
    drift = s.drift + teams["shots_share"] * (s.drift_with_shots - s.drift)
    years = np.maximum(time - teams["last_played"], 0.0) / YEAR
    known = teams["uncertainty"] ** 2 + pool["drift_factor"] * drift * years
    start = s.newcomer_variance if pool["results"] else s.founder_variance
    variance = np.where(teams["played"], known, start)
    variance += pool["drift_factor"] * s.match_drift * matches
    return np.asarray(_WIDENING * FOOTBALL_TOTAL * variance)
