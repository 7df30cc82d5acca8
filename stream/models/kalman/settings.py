"""The settings of `kalman`. Strength and pace are in logs of a football score; time in years."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from stream.accel.compiled import Array
from stream.models.contract import ModelSettings, Names
from stream.models.patterns import by_pattern

Variance = Annotated[float, Meta(ge=0, le=10)]
Share = Annotated[float, Meta(ge=0, le=1)]
Shift = Annotated[float, Meta(ge=-3, le=3)]
Factor = Annotated[float, Meta(ge=0, le=20)]


def _means(text: str) -> Meta:
    return Meta(description=text)


class KalmanSettings(ModelSettings, frozen=True, kw_only=True):
    adaptive: Annotated[bool, _means("Learn the sport's scores and draws from scratch.")] = True
    scoring: Annotated[
        float, Meta(ge=-6, le=12), _means("The log of a side's mean score, at the start.")
    ] = 0.25
    scoring_rate: Annotated[Share, _means("How fast the scoring level is learned.")] = 0.0015
    home_advantage: Annotated[Shift, _means("Added to the home strength, at the start.")] = 0.0
    home_rate: Annotated[Share, _means("How fast home advantage is learned.")] = 0.0015
    venue_rate: Annotated[Share, _means("How fast a team's own home edge is learned.")] = 0.001

    founder_variance: Annotated[Variance, _means("Of a team from the pool's first 100 days.")] = 0.1
    newcomer_strength: Annotated[
        float, Meta(ge=-1, le=1), _means("Where a later team starts.")
    ] = -0.15
    newcomer_follows: Annotated[Share, _means("The share of its opponent's strength added.")] = 0.7
    newcomer_variance: Annotated[Variance, _means("Of a later team's strength.")] = 0.1
    absence_days: Annotated[
        float, Meta(ge=0, le=1e5), _means("A team away for longer starts again. 0 is never.")
    ] = 0.0
    absence_memory: Annotated[Share, _means("The share of its old strength that it keeps.")] = 0.4

    drift: Annotated[Variance, _means("The variance that strength gains in a year.")] = 0.01
    match_drift: Annotated[Variance, _means("The variance that it gains in a match.")] = 0.00015
    drift_rate: Annotated[Share, _means("How fast a factor on those two is learned.")] = 0.02
    reversion: Annotated[Factor, _means("The yearly rate at which it returns to zero.")] = 0.0
    pace_variance: Annotated[Variance, _means("Of a new team's pace.")] = 0.01
    pace_drift: Annotated[Variance, _means("The variance that pace gains in a year.")] = 0.0014
    pace_reversion: Annotated[Factor, _means("The yearly rate at which it returns to zero.")] = 0.3

    drift_with_shots: Annotated[Variance, _means("Replaces drift for a team with shots.")] = 0.005
    reversion_with_shots: Annotated[Factor, _means("Replaces reversion for that team.")] = 0.18
    shots_variance: Annotated[Variance, _means("Of a new team's strength in shots.")] = 0.008
    shots_drift: Annotated[Variance, _means("As drift, for both counts of shots.")] = 0.021
    shots_reversion: Annotated[Factor, _means("As reversion, for both counts of shots.")] = 1.2
    goals_weight: Annotated[Factor, _means("Of goals, in the rating of a team with shots.")] = 0.88
    shots_weight: Annotated[Factor, _means("Of shots, in that rating.")] = 0.34
    on_target_weight: Annotated[Factor, _means("Of shots on target, in that rating.")] = 0.3
    shots_home_share: Annotated[Share, _means("How much of home advantage shots decide.")] = 0.4
    experience: Annotated[Shift, _means("Rating added for each unit of ln(1 + played/10).")] = 0.0

    confidence: Annotated[Factor, _means("Multiplies the rating gap in a forecast.")] = 1.0
    caution: Annotated[
        float, Meta(ge=0, le=1000), _means("How much uncertainty shrinks that gap.")
    ] = 4.0
    uncertain_pace: Annotated[Factor, _means("How much uncertainty raises the total.")] = 0.0
    competition_pace: Annotated[
        dict[str, Shift], _means("Added to the log of the forecast total, by competition.")
    ] = {}  # noqa: RUF012
    rho: Annotated[
        float, Meta(ge=-1, le=1), _means("Dixon and Coles's ρ. Below zero adds low draws.")
    ] = -0.07


TUNED = {
    "scoring_rate": 0.0005,
    "home_rate": 0.0005,
    "venue_rate": 0.001,
    "founder_variance": 0.005,
    "newcomer_strength": 0.15,
    "newcomer_variance": 0.002,
    "absence_memory": 0.5,
    "drift": 0.001,
    "match_drift": 0.0001,
    "reversion": 0.1,
    "pace_variance": 0.001,
    "drift_with_shots": 0.001,
    "reversion_with_shots": 0.1,
    "shots_drift": 0.002,
    "shots_reversion": 0.2,
    "goals_weight": 0.3,
    "shots_weight": 0.3,
    "on_target_weight": 0.3,
    "experience": 0.03,
    "confidence": 0.5,
    "caution": 5,
    "uncertain_pace": 1,
    "rho": 0.1,
}


def look_up_params(
    settings: KalmanSettings, matches: Array, names: Names
) -> dict[str, float | Array]:
    if not settings.competition_pace:
        return {}
    used, index = np.unique(matches["competition"], return_inverse=True)
    competitions = [names.labels[label] for label in used]
    return {"pace": by_pattern(settings.competition_pace, competitions, 0.0)[index]}
