"""Bradley–Terry fitted to a history, and the chances that it gives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.arena.solver import LEAST_L2, logits_of, moment_matrix, solve
from stream.analysis.arena.votes import Votes, between_two_teams, points_per_logit, votes_of
from stream.errors import RatingsError
from stream.ledger.history import History
from stream.models.bradley_terry import BRADLEY_TERRY, BradleyTerrySettings

MAX_TEAMS_IN_A_MATRIX = 2_000
_TOLERANCE = 1e-7
_BISECTIONS, _BINS = 30, 1_000


@dataclass(frozen=True)
class Fit:
    history: History
    settings: BradleyTerrySettings
    votes: Votes
    games: Array
    """The weight that each row had in the fit."""
    x: Array
    """The log-strengths of `votes.teams`, then the controls' coefficients."""

    @property
    def l2(self) -> float:
        return max(self.settings.l2, LEAST_L2)

    @cached_property
    def strengths(self) -> Array:
        """By the history's team numbers. A team with no result is at the mean."""
        strengths = np.zeros(len(self.history.teams))
        strengths[self.votes.teams] = self.x[: len(self.votes.teams)]
        return strengths

    @cached_property
    def anchor(self) -> int | None:
        """Its place in `x`."""
        if not (name := self.settings.anchor):
            return None
        places = np.flatnonzero(self.votes.teams == self.history.team(name))
        if not len(places):
            raise RatingsError(f'The anchor "{name}" is in none of these results. Choose another.')
        return int(places[0])

    @cached_property
    def ratings(self) -> Array:
        """`strengths` in points. Rounding lets teams with the same record share a rank."""
        gaps = self.strengths - (0.0 if self.anchor is None else self.x[self.anchor])
        return self.settings.initial + points_per_logit(self.settings) * gaps.round(9)

    @cached_property
    def expected(self) -> Array:
        """The expected score of each row."""
        return expected_scores(logits_of(self.votes.rows, self.x))

    @cached_property
    def draw_rate(self) -> float:
        """Between equals: the rate at which the fit expects as many draws as there were."""
        drawn = self.games[self.votes.rows.scores == 0.5].sum()
        weights = np.bincount(np.rint(self.expected * _BINS).astype(int), self.games)
        expected, low, high = np.arange(len(weights)) / _BINS, 0.0, 1.0
        for _ in range(_BISECTIONS):
            rate = (low + high) / 2
            # Two more games between equals hold half a draw, so that no outcome is impossible.
            too_few = weights @ three_way(expected, rate)[1] + 2 * rate < drawn + 0.5
            low, high = (rate, high) if too_few else (low, rate)
        return (low + high) / 2

    def refitted(self, games: Array) -> "Fit":
        """With other weights for the rows."""
        x = solve(self.votes.rows, games, self.l2, np.zeros_like(self.x), self.x, _TOLERANCE)
        return Fit(self.history, self.settings, self.votes, games, x)

    def expected_in(self, fixtures: Array) -> Array:
        """The home team's expected score in each, with the controls level."""
        edge = self.settings.home_advantage / points_per_logit(self.settings)
        gaps = self.strengths[fixtures["home"]] - self.strengths[fixtures["away"]]
        return expected_scores(gaps + edge * ~fixtures["neutral"])

    def information(self) -> Array:
        """The curvature of the penalised log-likelihood in `x`."""
        if (teams := len(self.votes.teams)) > MAX_TEAMS_IN_A_MATRIX:
            raise RatingsError(
                f"This needs a number for every pair of teams, so the limit is "
                f"{MAX_TEAMS_IN_A_MATRIX:,} teams, and there are {teams:,}."
            )
        curvatures = self.games * self.expected * (1.0 - self.expected)
        matrix = moment_matrix(self.votes.rows, curvatures, len(self.x))
        return matrix + self.l2 * np.eye(len(self.x))


def fit(history: History, settings: BradleyTerrySettings) -> Fit:
    history = between_two_teams(history)
    if not len(history.matches):
        raise RatingsError(f"There are no results between two teams to fit {BRADLEY_TERRY} to.")
    votes = votes_of(history, settings)
    return Fit(history, settings, votes, votes.games, np.zeros(votes.size)).refitted(votes.games)


def expected_scores(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def three_way(expected: Array, draw_rate: float) -> Array:
    """The chances of a win, a draw and a loss that give each expected score.

    As in Davidson (1970), a draw's chance is in proportion to the geometric mean of the others.
    """
    odds, evenness = draw_rate / (1.0 - draw_rate), 4.0 * expected * (1.0 - expected)
    draw = odds * evenness / (odds + np.sqrt(odds**2 * (1.0 - evenness) + evenness))
    return np.maximum([expected - draw / 2, draw, 1.0 - expected - draw / 2], 0.0)
