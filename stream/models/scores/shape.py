"""What a pool's scores look like, learned as they arrive.

Margins and totals each have a spread: their variance about the forecast, divided by that of
Poisson counts. Both are 1 in football and about 4 in the NFL, where margins of 3 and 7 are also
far commoner than their neighbours. In a race, such as a best of five, every winner has one score.
"""

import math

import numpy as np

from stream.accel.compiled import Record, inline
from stream.columns.matches import DRAW

KEY_MARGINS = 10
UNSEEN, VARIED = -1, -2

# Single precision, as the ledger keeps a copy for each result.
SHAPE = np.dtype(
    [
        ("seen", "f4"),
        ("mean_total", "f4"),
        ("total_bias", "f4"),  # By how much totals have exceeded their forecasts, as a share.
        ("total_spread", "f4"),
        ("margin_spread", "f4"),
        ("decided", "f4"),
        ("winning_score", "i4"),  # That of every winner, or UNSEEN or VARIED.
        ("drawn_score", "i4"),
        ("margins", "f4", KEY_MARGINS + 1),  # Factors on margins from 1 up, then on all the rest.
    ]
)
NEW_SHAPE = np.array([(0, 0, 0, 1, 1, 0, UNSEEN, UNSEEN, 1)], SHAPE)

_SPREAD_RATE, _BIAS_RATE, _MARGIN_RATE = 0.001, 0.004, 0.001
_CLEAR_EVIDENCE = 2.0  # In standard errors.
_LARGEST_SURPRISE = 5.0  # In standard deviations.
_NARROWEST = 0.02
_WINNERS_TO_SEE_A_RACE = 8
_VARIANCE_FOR_KEY_MARGINS = 9.0


@inline
def learn_shape(shape: Record, match: Record, home_goals: float, away_goals: float) -> None:
    """Take in a score, given the mean scores that were forecast: zeros if none were."""
    trust = min(match.weight, 1.0)
    total, margin = match.home_score + match.away_score, match.home_score - match.away_score
    if match.outcome == DRAW:
        shape.drawn_score = _one_score(shape.drawn_score, match.home_score)
    else:
        winner = max(match.home_score, match.away_score)
        shape.winning_score = _one_score(shape.winning_score, winner)
        shape.decided += 1.0

    # A model cannot forecast the first score, as it does not yet know the sport.
    expected = home_goals + away_goals
    if shape.seen and expected:
        rate = trust * max(1.0 / (shape.seen + 3.0), _SPREAD_RATE)
        error, lead = total - expected * (1.0 + shape.total_bias), home_goals - away_goals
        shape.total_spread = _moved(shape.total_spread, error**2 / expected, rate)
        shape.margin_spread = _moved(shape.margin_spread, (margin - lead) ** 2 / expected, rate)
        bias_rate = trust * max(1.0 / (shape.seen + 20.0), _BIAS_RATE)
        shape.total_bias += bias_rate * min(error / expected, 3.0)
        if has_key_margins(shape):
            _learn_margins(shape, abs(margin), lead, expected * shape.margin_spread, trust)
    shape.seen += trust
    shape.mean_total += trust * max(1.0 / shape.seen, _BIAS_RATE) * (total - shape.mean_total)


@inline
def _one_score(so_far: int, score: int) -> int:
    return VARIED if UNSEEN != so_far != score else score


@inline
def _moved(spread: float, observed: float, rate: float) -> float:
    return max(spread + rate * (min(observed, _LARGEST_SURPRISE**2 * spread) - spread), _NARROWEST)


@inline
def _learn_margins(shape: Record, margin: int, lead: float, variance: float, trust: float) -> None:
    """Move each factor until its margin is forecast as often as it happens."""
    peak = 1.0 / math.sqrt(2.0 * math.pi * variance)
    rate = trust * max(1.0 / (shape.seen + 200.0), _MARGIN_RATE)
    # A normal curve at 0, ±1, ±2, …, where each value is a multiple of the last.
    above = below = peak * math.exp(-0.5 * lead**2 / variance)
    rise, fall = math.exp(min(abs(lead), variance) / variance), math.exp(-0.5 / variance)
    rest, step = 1.0 - above, fall
    for size in range(1, KEY_MARGINS + 1):
        above, below, step = above * step * rise, below * step / rise, step * fall * fall
        error = (margin == size) - shape.margins[size - 1] * (above + below)
        shape.margins[size - 1] = max(shape.margins[size - 1] + rate * error / (2.0 * peak), 0.05)
        rest -= above + below
    error = (margin > KEY_MARGINS) - shape.margins[KEY_MARGINS] * max(rest, 0.0)
    shape.margins[KEY_MARGINS] = max(shape.margins[KEY_MARGINS] + 2.0 * rate * error, 0.05)


@inline
def has_key_margins(shape: Record) -> bool:
    """Whether margins are wide enough for some to stand out from a smooth curve."""
    return bool(shape.margin_spread * shape.mean_total > _VARIANCE_FOR_KEY_MARGINS)


@inline
def is_race(shape: Record) -> bool:
    has_evidence = shape.decided >= _WINNERS_TO_SEE_A_RACE
    return bool(has_evidence and shape.winning_score > 0 and shape.drawn_score != VARIED)


@inline
def spreads(shape: Record) -> tuple[float, float]:
    """Those of totals and of margins. Each is exactly 1 until the scores clearly say otherwise."""
    stderr = math.sqrt(max(2.0 / (shape.seen + 1.0), _SPREAD_RATE))
    return (
        math.exp(_beyond_doubt(math.log(shape.total_spread), stderr)),
        math.exp(_beyond_doubt(math.log(shape.margin_spread), stderr)),
    )


@inline
def mean_total(shape: Record, forecast: float) -> float:
    """A forecast total, less the bias that such forecasts have lately had.

    Poisson scores are what the models assume, so theirs stand until the bias is clear.
    """
    bias: float = shape.total_bias
    if spreads(shape)[0] == 1.0:
        variance = max(1.0 / (shape.seen + 1.0), _BIAS_RATE / 2.0) / max(shape.mean_total, 0.01)
        bias = _beyond_doubt(bias, math.sqrt(variance))
    return forecast * (1.0 + bias)


@inline
def _beyond_doubt(estimate: float, stderr: float) -> float:
    """Breiman's garrote: zero near zero, and next to unchanged far from it."""
    doubt = _CLEAR_EVIDENCE * stderr
    return estimate - doubt**2 / estimate if abs(estimate) > doubt else 0.0
