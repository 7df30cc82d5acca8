"""Small functions that the models' equations share."""

import math

from stream.accel.compiled import inline
from stream.columns.matches import AWAY, HOME


@inline
def sigmoid(t: float) -> float:
    return 1.0 / (1.0 + math.exp(-t))


@inline
def softplus(t: float) -> float:
    """ln(1 + e^t), which is −ln σ(−t)."""
    return max(t, 0.0) + math.log(1.0 + math.exp(-abs(t)))


@inline
def count_loss(count: int, log_mean: float) -> float:
    """−ln of a Poisson count's chance, leaving out ln(count!), which no forecast can change."""
    return math.exp(log_mean) - count * log_mean


@inline
def clip(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


@inline
def shrinkage(distance: float, gain: float, l1: float, l2: float) -> float:
    """How far regularisation moves a rating that is `distance` from its start; never past it."""
    if not (l1 or l2):
        return 0.0
    return math.copysign(min(abs(distance), gain * (l2 * abs(distance) + l1)), distance)


@inline
def ordered_logit(z: float, width: float) -> tuple[float, float, float]:
    """The chances of a home win, a draw and an away win, where a draw spans ±`width`."""
    odds, band = math.exp(clip(z, 30.0)), math.exp(width)
    p_home, p_away = odds / (odds + band), 1.0 / (1.0 + odds * band)
    # Equal to 1 − p_home − p_away, which would cancel to nothing when draws are rare.
    return p_home, p_home * p_away * (band * band - 1.0), p_away


@inline
def ordered_logit_errors(
    p_home: float, p_draw: float, p_away: float, outcome: int
) -> tuple[float, float]:
    """The slopes of an outcome's log-likelihood in the ordered logit's `z` and `width`."""
    if outcome == HOME:
        return 1.0 - p_home, p_home - 1.0
    if outcome == AWAY:
        return p_away - 1.0, p_away - 1.0
    return p_away - p_home, (p_home * (1.0 - p_home) + p_away * (1.0 - p_away)) / p_draw


@inline
def stepped_log_width(log_width: float, width: float, pull: float) -> float:
    """Bounded, so that a pool with no draws, or only draws, can still learn otherwise."""
    # The plain gradient, pull × width, fades as draws get rare, and would stall far too high.
    step = pull * max(width, min(30.0 * width, 0.5))
    return max(-12.0, min(2.0, log_width + step))


@inline
def normal_cdf(z: float) -> float:
    return 0.5 * math.erfc(-z / math.sqrt(2.0))


@inline
def probit_evidence(z: float, width: float, order: int) -> tuple[float, float]:
    """The slope and the curvature in z of a result's log-likelihood, where a tie spans ±`width`.

    `order` is above 0 for a win, 0 for a tie and below 0 for a loss.
    """
    if order == 0:
        return -clip(z, 8.0), 1.0
    sign = 1.0 if order > 0 else -1.0
    lead = clip(sign * z - width, 8.0)
    hazard = math.exp(-0.5 * lead * lead) / (math.sqrt(2.0 * math.pi) * normal_cdf(lead))
    return sign * hazard, hazard * (hazard + lead)
