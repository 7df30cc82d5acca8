"""How far a team's true strength may be from its rating, now or later."""

import numpy as np

from stream.accel.compiled import Array, Record
from stream.events.times import YEAR
from stream.models.kalman.count_filter import FOOTBALL_TOTAL
from stream.models.kalman.settings import KalmanSettings


def strength_variance(
    s: KalmanSettings, pool: Record, teams: Array, time: float, matches: Array
) -> Array:
    """A gap g in strength moves a margin by 2.7·g, whose own variance is 2.7, in any sport."""
    drift = s.drift + teams["shots_share"] * (s.drift_with_shots - s.drift)
    years = np.maximum(time - teams["last_played"], 0.0) / YEAR
    known = teams["uncertainty"] ** 2 + pool["drift_factor"] * drift * years
    start = s.newcomer_variance if pool["results"] else s.founder_variance
    variance = np.where(teams["played"], known, start)
    return np.asarray(FOOTBALL_TOTAL * (variance + pool["drift_factor"] * s.match_drift * matches))
