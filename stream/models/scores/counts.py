"""A family of distributions for two scores, with Poisson counts as a special case.

A total t has a chance in proportion to (λ^t/t!)^(1/φ), where φ is the pool's spread of totals
(Conway and Maxwell, 1962). It is split as h to t − h in proportion to C(t, h)^ν·e^(θh), where 1/ν
is the spread of margins. With both spreads at 1 the scores are independent Poisson counts.

λ gives the forecast's mean total, and θ its odds of one side's win against the other's. Draws are
then scaled to their own chance, after the low-score term of Dixon and Coles (1997).
"""

import math

import numpy as np

from stream.accel.compiled import Array, Record, inline
from stream.columns.matches import AWAY, DRAW, HOME
from stream.models.maths import clip
from stream.models.scorelines import dixon_coles
from stream.models.scores.shape import KEY_MARGINS, has_key_margins, mean_total, spreads

WIDEST = 512
"""How many scores of one side a grid can hold."""
Spans = tuple[int, int, int, int]
"""The home side's lowest score and count of scores, then the away side's."""
_NEGLIGIBLE = 1e-10
_LONGEST_ODDS = 12.0  # In logits. Beyond them θ stays, and the outcomes are scaled.


@inline
def fill_counts(forecast: Record, shape: Record, cells: Array, sums: Array) -> Spans:
    total_spread, margin_spread = spreads(shape)
    mean = mean_total(shape, forecast.home_goals + forecast.away_goals)
    is_poisson = total_spread == margin_spread == 1.0
    tables = np.empty((0, 0)) if is_poisson else _tables(mean, total_spread, margin_spread, shape)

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
        spans = home_low, rows, away_low, columns
        if is_poisson:
            _fill_poisson(mean * share, mean * (1.0 - share), spans, cells)
        else:
            _fill_spread(share, math.exp(lean / margin_spread), tables, spans, cells)
        if forecast.rho and home_low == away_low == 0:
            _add_low_score_term(forecast.rho, mean * share, mean * (1 - share), cells, columns)
        _add_up(spans, cells, sums)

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
def _fill_poisson(home_goals: float, away_goals: float, spans: Spans, cells: Array) -> None:
    """The special case, which needs no powers."""
    home_low, rows, away_low, columns = spans
    log_mass = -home_goals - away_goals
    for low, mean in ((home_low, home_goals), (away_low, away_goals)):
        log_mass += low * math.log(mean) - math.lgamma(low + 1.0) if low else 0.0
    cells[0] = math.exp(log_mass)
    for column in range(1, columns):
        cells[column] = cells[column - 1] * (away_goals / (away_low + column))
    scale = 1.0
    for row in range(1, rows):
        scale *= home_goals / (home_low + row)
        for column in range(columns):
            cells[np.uint64(row * columns + column)] = scale * cells[np.uint64(column)]


@inline
def _tables(mean: float, total_spread: float, margin_spread: float, shape: Record) -> Array:
    """By count: the chance of that total, its νth power, that margin's factor, and room."""
    totals = _totals(mean, total_spread)
    tables = np.zeros((4, len(totals) + 1))
    has_keys = has_key_margins(shape) and margin_spread != 1.0
    for count in range(len(totals) + 1):
        tables[0, count] = totals[count] if count < len(totals) else 0.0
        tables[1, count] = count ** (1.0 / margin_spread)
        tables[2, count] = shape.margins[min(count - 1, KEY_MARGINS)] if has_keys and count else 1.0
    return tables


@inline
def _fill_spread(share: float, odds: float, tables: Array, spans: Spans, cells: Array) -> None:
    home_low, rows, away_low, columns = spans
    totals, powers, factors, split = tables[0], tables[1], tables[2], tables[3]
    for at in range(rows * columns):
        cells[at] = 0.0
    for total in range(len(totals) - 1):
        if totals[total] < _NEGLIGIBLE and total > 1:  # A win needs a total of 1.
            continue
        first, last = _split(total, share, odds, powers, split)
        first = max(first, home_low, total - away_low - columns + 1)
        for home in range(first, min(last, home_low + rows - 1, total - away_low) + 1):
            mass = totals[total] * split[home] * factors[abs(2 * home - total)]
            cells[(home - home_low) * columns + total - home - away_low] = mass


@inline
def _add_up(spans: Spans, cells: Array, sums: Array) -> None:
    home_low, rows, away_low, columns = spans
    wins = draws = losses = 0.0
    for row in range(rows):
        level = home_low + row - away_low
        for column in range(columns):
            mass = cells[np.uint64(row * columns + column)]
            if column < level:
                wins += mass
            elif column > level:
                losses += mass
            else:
                draws += mass
    sums[HOME], sums[DRAW], sums[AWAY] = wins, draws, losses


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
    rho: float, home_goals: float, away_goals: float, cells: Array, columns: int
) -> None:
    """It is added to 0–0 and 1–1, and taken from 1–0 and 0–1."""
    term = min(dixon_coles(home_goals, away_goals, rho)[1], 0.99 * min(cells[1], cells[columns]))
    term = max(term, -0.99 * min(cells[0], cells[columns + 1]))
    cells[0], cells[columns + 1] = cells[0] + term, cells[columns + 1] + term
    cells[1], cells[columns] = cells[1] - term, cells[columns] - term
