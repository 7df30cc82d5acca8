"""Totals and handicaps: the chances that were offered, against how often they came true."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.analysis.forecast.markets import HANDICAPS, TOTALS, lines_of
from stream.columns.matches import MISSING
from stream.cores import usable_cores
from stream.ledger.history import History
from stream.models.blend.forecaster import Forecaster

MARKET_NAMES = {TOTALS: "total", HANDICAPS: "handicap"}
_BINS = 10
_MOST_POINTS = 4_000_000
"""A grid costs about as much as its total, so a pool with more is sampled evenly."""


class LineScore(Struct, frozen=True):
    """The offers of one market whose chance fell in one tenth of the range.

    An offer is a line that `predict` would have listed, with its chance of going over or of the
    home side covering it. `stderr` is that of `observed` less `forecast`, and allows for several
    offers on one match.
    """

    market: str
    offers: int
    forecast: float
    observed: float
    stderr: float


def score_lines(histories: Sequence[History], start: int, until: int) -> list[LineScore]:
    """Empty where no model forecast scores."""
    sums = np.zeros((len(MARKET_NAMES), 4, _BINS))
    blocks = (block for history in histories for block in _forecasts(history.until(until), start))
    with ThreadPoolExecutor(usable_cores()) as threads:
        sums = sum(threads.map(lambda block: _scored(*block), blocks), sums)
    return [
        LineScore(name, int(count), forecast / count, observed / count, squares**0.5 / count)
        for market, name in MARKET_NAMES.items()
        for count, forecast, observed, squares in sums[market].T.tolist()
        if count
    ]


def _forecasts(history: History, start: int) -> Iterator[tuple[Array, Array, Array]]:
    """Some of the scored matches at a time, with their chances and the shapes of their grids."""
    matches, first = history.matches, history.index_at(start)
    if (
        not history.settings
        or not (forecaster := Forecaster.cold(history.settings, history)).blend.score_model
    ):
        return
    scored = first + np.flatnonzero(matches["home_score"][first:] != MISSING)
    points = int(matches["home_score"][scored].sum() + matches["away_score"][scored].sum())
    chosen = np.zeros(len(matches), bool)
    chosen[scored[:: 1 + max(points, len(scored)) // _MOST_POINTS]] = True
    for part, found in forecaster.blocks(matches, history) if len(scored) else ():
        own = chosen[part]
        yield matches[part][own], found.chances[own], found.shapes[own]


def _scored(matches: Array, chances: Array, shapes: Array) -> Array:
    lines = lines_of(chances, shapes)
    home, away, line = matches["home_score"][:, None], matches["away_score"][:, None], lines["line"]
    happened = {TOTALS: home + away > line[:, TOTALS], HANDICAPS: home + line[:, HANDICAPS] > away}
    return np.array([_sums(lines["p_above"][:, of], happened[of]) for of in MARKET_NAMES])


def _sums(chances: Array, happened: Array) -> Array:
    """By bin: the offers, their chances, those that came true, and each match's squared error."""
    offered = ~np.isnan(chances)
    match, _ = np.nonzero(offered)
    chances, happened = chances[offered], happened[offered]
    cells = match * _BINS + np.minimum((chances * _BINS).astype(int), _BINS - 1)
    count, forecast, observed = (
        np.bincount(cells, weights, len(offered) * _BINS).reshape(-1, _BINS)
        for weights in (None, chances, happened)
    )
    return np.asarray(np.sum([count, forecast, observed, (observed - forecast) ** 2], axis=1))
