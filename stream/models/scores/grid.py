"""The chance of each scoreline: one distribution, which adds up to a forecast's own outcomes.

A total t has a chance in proportion to (λ^t/t!)^(1/φ), where φ is the pool's spread of totals
(Conway and Maxwell, 1962). It is split as h to t − h in proportion to C(t, h)^ν·e^(θh), where 1/ν
is the spread of margins. With both spreads at 1 the scores are independent Poisson counts.

λ gives the forecast's mean total, and θ its odds of one side's win against the other's. Draws are
then scaled to their own chance, after the low-score term of Dixon and Coles (1997).
"""

import math

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.columns.matches import AWAY, DRAW, HOME
from stream.models.maths import clip
from stream.models.scorelines import dixon_coles
from stream.models.scores.race import point_chance
from stream.models.scores.shape import (
    KEY_MARGINS,
    UNSEEN,
    has_key_margins,
    is_race,
    mean_total,
    spreads,
)

CHANCES = np.dtype(
    [(name, "f8") for name in ("p_home", "p_draw", "p_away", "home_goals", "away_goals", "rho")],
    align=True,
)
"""All that is forecast of one match. The mean scores are a model's, and 0 if none knows them."""

MAX_MEAN_SCORE = 1_000.0
"""Above it, a forecast has no scorelines."""
WIDEST = 512
"""How many scores of one side a grid can hold."""
_NEGLIGIBLE = 1e-10
_LONGEST_ODDS = 12.0  # In logits. Beyond them θ stays, and the outcomes are scaled.


@inline
def has_scores(chances: Record, shape: Record) -> bool:
    larger = max(chances.home_goals, chances.away_goals)
    variance = 0.5 * larger * (shape.total_spread + shape.margin_spread)
    fits = 6.0 * math.sqrt(variance) < WIDEST and shape.winning_score < WIDEST
    return bool(0.0 < larger <= MAX_MEAN_SCORE and fits)


@inline
def outcome_of(home_score: int, away_score: int) -> int:
    return HOME if home_score > away_score else (DRAW if home_score == away_score else AWAY)


@kernel
def fill_grid(chances: Array, shapes: Array, cells: Array) -> tuple[int, int, int, int]:
    """Write the first match's grid, a row for each home score, into WIDEST² cells or fewer.

    Returns the home side's lowest score and count of scores, then the away side's. The counts are
    0 for a match without scorelines.
    """
    forecast, shape, sums = chances[0], shapes[0], np.zeros(3)
    if not has_scores(forecast, shape):
        return 0, 0, 0, 0
    if is_race(shape):
        home_low, rows, away_low, columns = _fill_race(forecast, shape, cells, sums)
    else:
        home_low, rows, away_low, columns = _fill_counts(forecast, shape, cells, sums)

    wanted, total = (forecast.p_home, forecast.p_draw, forecast.p_away), 0.0
    for outcome in range(3):
        if sums[outcome] > 0.0:
            total += wanted[outcome]
            sums[outcome] = wanted[outcome] / sums[outcome]
    for row in range(rows):
        for column in range(columns):
            scale = sums[outcome_of(home_low + row, away_low + column)]
            cells[row * columns + column] *= scale / total
    return home_low, rows, away_low, columns


@inline
def _fill_race(
    forecast: Record, shape: Record, cells: Array, sums: Array
) -> tuple[int, int, int, int]:
    target, drawn = int(shape.winning_score), int(shape.drawn_score)
    size = min(max(target, drawn) + 1, WIDEST)
    for at in range(size * size):
        cells[at] = 0.0
    point = point_chance(forecast.p_home / (forecast.p_home + forecast.p_away), target)
    home = away = 1.0
    # Where matches end level at 1–1, no loser has 1.
    for loser in range(drawn if 0 < drawn < target else target):
        cells[target * size + loser], cells[loser * size + target] = home, away
        sums[HOME], sums[AWAY] = sums[HOME] + home, sums[AWAY] + away
        ways = (target + loser) / (loser + 1)
        home, away = home * ways * (1.0 - point), away * ways * point
    if drawn != UNSEEN and drawn < size:
        cells[drawn * size + drawn] = sums[DRAW] = 1.0
    return 0, size, 0, size


@inline
def _fill_counts(
    forecast: Record, shape: Record, cells: Array, sums: Array
) -> tuple[int, int, int, int]:
    total_spread, margin_spread = spreads(shape)
    mean = mean_total(shape, forecast.home_goals + forecast.away_goals)
    totals = _totals(mean, total_spread)
    powers = np.empty(len(totals) + 1)
    for count in range(len(powers)):
        powers[count] = count ** (1.0 / margin_spread)
    split, factors = np.empty(len(totals)), np.ones(KEY_MARGINS + 2)
    for size in range(KEY_MARGINS + 1 if has_key_margins(shape) and margin_spread != 1.0 else 0):
        factors[size + 1] = shape.margins[size]

    # `lean` is θ/ν, the log-odds that a point goes to the home side. Secant steps find it.
    # Margins are narrow where leaders ease off, so favourites there win often but by less.
    wanted = _log_odds(forecast.p_home, forecast.p_away) * min(margin_spread, 1.0) ** 0.5
    lean = _log_odds(forecast.home_goals, forecast.away_goals)
    slope = 0.8 * math.sqrt(mean / margin_spread + 1.0)
    last_lean = last_error = 0.0
    home_low = rows = away_low = columns = 0
    for attempt in range(12):
        share = 1.0 / (1.0 + math.exp(-lean))
        home_low, rows = _span(mean, share, total_spread, margin_spread)
        away_low, columns = _span(mean, 1.0 - share, total_spread, margin_spread)
        for at in range(rows * columns):
            cells[at] = 0.0
        sums[HOME] = sums[DRAW] = sums[AWAY] = 0.0
        for total in range(len(totals)):
            if totals[total] < _NEGLIGIBLE and total > 1:  # A win needs a total of 1.
                continue
            first, last = _split(total, share, math.exp(lean / margin_spread), powers, split)
            first = max(first, home_low, total - away_low - columns + 1)
            for home in range(first, min(last, home_low + rows - 1, total - away_low) + 1):
                away = total - home
                mass = totals[total] * split[home] * factors[min(abs(home - away), KEY_MARGINS + 1)]
                cells[(home - home_low) * columns + away - away_low] = mass
                sums[outcome_of(home, away)] += mass
        if forecast.rho and home_low == away_low == 0:
            _add_low_score_term(
                forecast.rho, mean * share, mean * (1 - share), cells, columns, sums
            )

        error = _log_odds(sums[HOME], sums[AWAY]) - wanted
        if abs(error) < 1e-3:
            break
        if attempt and error != last_error:
            slope = max((error - last_error) / (lean - last_lean), 0.2 * slope)
        last_lean, last_error = lean, error
        lean = clip(lean - error / slope, _LONGEST_ODDS)
        if lean == last_lean:
            break
    return home_low, rows, away_low, columns


@inline
def _log_odds(ours: float, theirs: float) -> float:
    return clip(math.log((ours + 1e-99) / (theirs + 1e-99)), _LONGEST_ODDS)


@inline
def _totals(mean: float, spread: float) -> Array:
    """The chance of each total from 0. Newton's steps find the λ that gives the mean."""
    reach = min(7.0 * math.sqrt(mean * spread) + 10.0 * max(spread, 1.0), WIDEST)
    masses, rate = np.empty(int(mean + reach)), mean
    for _ in range(20):
        middle = min(int(rate), len(masses) - 1)
        masses[middle] = 1.0
        for total in range(middle + 1, len(masses)):
            masses[total] = masses[total - 1] * (rate / total) ** (1.0 / spread)
        for total in range(middle, 0, -1):
            masses[total - 1] = masses[total] * (total / rate) ** (1.0 / spread)
        whole = first = second = 0.0
        for total, mass in enumerate(masses):
            whole, first, second = whole + mass, first + mass * total, second + mass * total**2
        for total in range(len(masses)):
            masses[total] /= whole
        error, variance = first / whole - mean, second / whole - (first / whole) ** 2
        if abs(error) < 1e-4 * mean:
            break
        rate *= math.exp(-clip(spread * error / max(variance, 1e-9), min(spread, 1.0)))
    return masses


@inline
def _span(mean: float, share: float, total_spread: float, margin_spread: float) -> tuple[int, int]:
    """The lowest score worth counting of a side with this share of the points, and how many."""
    deviation = math.sqrt(mean * share * (share * total_spread + (1.0 - share) * margin_spread))
    low = max(0, int(mean * share - min(6.5 * deviation, WIDEST // 2)))
    high = int(mean * share + 6.0 * deviation + 3.5 * max(total_spread + margin_spread, 2.0))
    return low, min(high - low + 1, WIDEST)


@inline
def _split(total: int, share: float, odds: float, powers: Array, split: Array) -> tuple[int, int]:
    """Write the chance of each home score in a total. Returns the first and last that count."""
    first = last = min(int((total + 1) * share), total)
    split[first] = whole = 1.0
    while last < total and split[last] > _NEGLIGIBLE:
        split[last + 1] = split[last] * (odds * powers[total - last] / powers[last + 1])
        last += 1
        whole += split[last]
    while first > 0 and split[first] > _NEGLIGIBLE:
        split[first - 1] = split[first] * (powers[first] / (odds * powers[total - first + 1]))
        first -= 1
        whole += split[first]
    for home in range(first, last + 1):
        split[home] /= whole
    return first, last


@inline
def _add_low_score_term(
    rho: float, home_goals: float, away_goals: float, cells: Array, columns: int, sums: Array
) -> None:
    """It is added to 0–0 and 1–1, and taken from 1–0 and 0–1."""
    term = min(dixon_coles(home_goals, away_goals, rho)[1], 0.99 * min(cells[1], cells[columns]))
    term = max(term, -0.99 * min(cells[0], cells[columns + 1]))
    cells[0], cells[columns + 1] = cells[0] + term, cells[columns + 1] + term
    cells[1], cells[columns] = cells[1] - term, cells[columns] - term
    sums[HOME], sums[DRAW], sums[AWAY] = sums[HOME] - term, sums[DRAW] + 2 * term, sums[AWAY] - term


def grid_of(chances: Array, shapes: Array) -> tuple[int, int, Array] | None:
    """For the first match: each side's lowest score, and the grid that starts there."""
    cells = np.empty(WIDEST * WIDEST)
    home_low, rows, away_low, columns = fill_grid(chances, shapes, cells)
    grid = cells[: rows * columns].reshape(rows, columns).copy()
    return (home_low, away_low, grid) if rows else None
