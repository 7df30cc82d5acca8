"""Sampled values, with standard errors.

A round takes randomly shifted Sobol points. Each gives a chance q and a coalition, and one more
worth then gives a player's marginal to it. A pilot round finds how much each player's marginals
vary, and later rounds try the noisy players at more of the points. Rounds are independent and
unbiased, so their spread gives the errors.
"""

import sys
from collections.abc import Iterator
from itertools import count

import numpy as np

from stream.accel.compiled import Array
from stream.valuation.deadline import Watch
from stream.valuation.estimates import FEWEST_ROUNDS, Estimate, Target, average
from stream.valuation.games.definitions import ENDS, Game
from stream.valuation.methods import Semivalue
from stream.valuation.rough import Marginals, how_rough, rough_values

MOST_WITH_SIZES = 200

_PILOT_POINTS = 16
_FEWEST_POINTS, _USUAL_POINTS, _MOST_POINTS = 4, 8, 128
FEWEST_SAMPLES_A_PLAYER = _FEWEST_POINTS * (1 + FEWEST_ROUNDS)
_LARGEST_ROUND, _LONGEST_ROUND_S = 32_768, 0.5
_BITS = 30
# Marginals vary most in small coalitions, so each quarter of the points covers one of these spans.
_SPANS = np.array([0.0, 1 / 8, 1 / 3, 3 / 5, 1.0])


def sampled(game: Game, method: Semivalue, target: Target, watch: Watch) -> Estimate:
    players = len(game.players)
    # It imports scipy, which takes a second, so it is made before a report starts the clock.
    sampler = _Sampler(game, method, target, watch)
    total = float(game.worths(np.ones((1, players), bool), watch)[0])

    # Small rounds bound the memory, and how far past its time limit a job can run.
    room = _LONGEST_ROUND_S / max(game.cost_s, _LONGEST_ROUND_S / _LARGEST_ROUND)
    # A poor pilot misleads every round, so it may be as long as several.
    pilot_points = _PILOT_POINTS if _FEWEST_POINTS * players <= room else _FEWEST_POINTS
    spread = sampler.pilot(pilot_points)
    wanted = _MOST_POINTS * spread / (spread.max() or 1.0)
    points = 2 ** np.round(np.log2(np.maximum(wanted, _USUAL_POINTS))).astype(int)
    while points.sum() > room and points.max() > _FEWEST_POINTS:
        points = np.maximum(points // 2, _FEWEST_POINTS)
    # A budget shrinks the rounds too, but not so far that their spread would mislead.
    while points.max() > _USUAL_POINTS and FEWEST_ROUNDS * _size(points) > sampler.left:
        points = np.maximum(points // 2, np.minimum(points, _USUAL_POINTS))
    variance = spread**2 / points

    def adding_up(values: Array, variance: Array) -> Array:
        """What the sum misses is shared out by variance. That adds no bias, and only helps."""
        shares = variance / variance.sum() if variance.any() else 1 / players
        return values + (total - values.sum()) * shares if method.efficient else values

    def rounds() -> Iterator[Array]:
        for number in count(1):
            weighted = sampler.marginals(number, points)
            if sampler.is_cut:
                return
            yield adding_up(weighted.sum(axis=0) / points, variance)

    found = average(rounds(), target, watch, round_size=_size(points), spent=sampler.spent)
    values, stderr, samples, notes = found.values, found.stderr, found.samples, found.notes
    if found.rounds < FEWEST_ROUNDS:
        seen, samples = (
            Marginals(*map(np.concatenate, zip(*sampler.early, strict=True))),
            sampler.spent,
        )
        values, stderr = rough_values(seen, players, total)
        moved = adding_up(values, stderr**2 * (values != 0)) - values
        values, stderr = values + moved, np.maximum(stderr, np.abs(moved))
        notes = [how_rough(values, stderr, seen, samples, target)]
    stderr = np.hypot(stderr, game.noise)
    return Estimate("sampling", total, values, stderr, samples, sampler.by_size(), notes=notes)


def _size(points: Array) -> int:
    """The coalitions in a round: a base for each point, and its neighbours."""
    return int(points.max() + points.sum())


class _Sampler:
    def __init__(self, game: Game, method: Semivalue, target: Target, watch: Watch) -> None:
        from scipy.stats.qmc import Sobol

        self._game, self._method, self._seed, self._watch = game, method, target.seed, watch
        self._budget, self.spent, self.is_cut = target.samples or sys.maxsize, ENDS, False
        self.early: list[Marginals] = []
        """Those of the rounds that would be too few to give errors."""
        players = len(game.players)
        points = Sobol(players + 1, bits=_BITS, rng=target.seed).random(_MOST_POINTS)
        self._points = (points * 2**_BITS).astype(np.int64)
        self._columns = np.arange(players) + 1
        self._sums, self._counts = np.zeros((2, players, players))

    @property
    def left(self) -> int:
        return max(self._budget - self.spent, 0)

    def pilot(self, points: int) -> Array:
        """Each player's standard deviation. The noisiest then get the most even coordinates."""
        spread: Array = self.marginals(0, np.full(len(self._columns), points)).std(axis=0)
        self._columns = np.argsort(np.argsort(-spread, kind="stable")) + 1
        return spread

    def marginals(self, number: int, points: Array) -> Array:
        """Weighted, as [point, player]. A player is tried at its first `points`, and else has 0."""
        random = np.random.default_rng([self._seed, number])
        shift = random.integers(2**_BITS, size=self._points.shape[1])
        uniform = (self._points[: points.max()] ^ shift) / 2**_BITS
        chances, weights = self._chances(uniform[:, 0])
        bases = uniform[:, self._columns] < chances[:, None]

        # Column 0 stands for the base itself, which comes just before its neighbours.
        at, columns = np.nonzero(np.arange(len(bases))[:, None] < np.append(len(bases), points))
        coalitions, flipped = bases[at], np.flatnonzero(columns)
        coalitions[flipped, columns[flipped] - 1] ^= True
        allowed = slice(0 if self.is_cut else self.left)
        # Like coalitions are tried together, so that the lanes of a pass have much in common.
        worths = self._game.worths_in_time(coalitions[allowed], self._watch, chances[at])
        self.spent, self.is_cut = self.spent + len(worths), len(worths) < len(coalitions)

        flipped = flipped[flipped < len(worths)]
        point, player = at[flipped], columns[flipped] - 1
        was_in = bases[point, player]
        gains = (worths[flipped] - worths[np.flatnonzero(columns == 0)[point]]) * np.where(
            was_in, -1, 1
        )
        sizes = bases.sum(axis=1)[point] - was_in
        if number <= FEWEST_ROUNDS:
            self.early.append(Marginals(player, gains, weights[point]))
        if number <= FEWEST_ROUNDS or not self.is_cut:
            np.add.at(self._sums, (player, sizes), gains)
            np.add.at(self._counts, (player, sizes), 1)
        weighted = np.zeros(bases.shape)
        weighted[point, player] = gains * weights[point]
        return weighted

    def by_size(self) -> Array | None:
        if len(self._sums) > MOST_WITH_SIZES:
            return None
        return np.asarray(self._sums / np.where(self._counts, self._counts, np.nan))

    def _chances(self, uniform: Array) -> tuple[Array, Array]:
        if self._method.fixed is not None:
            return self._method.quantile(uniform), np.ones(len(uniform))
        spans = len(_SPANS) - 1
        stretched = np.interp(uniform * spans, np.arange(spans + 1), _SPANS)
        weights = spans * np.diff(_SPANS)[(uniform * spans).astype(int)]
        return self._method.quantile(stretched), weights
