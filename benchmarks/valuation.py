"""Valuation beside shapiq, on the internationals by tournament.

The game: Elo with k 30 and home advantage 100 learns from the results before 2018, and is scored on
2018 and 2019. shapiq gets a numba utility written for this game alone, which rates 64 coalitions
a pass, on every core. Its best estimator here is OddSHAP, with LightGBM.

Both samplers are measured against a long run of ours. Each gets the smallest of a series of
budgets at which its overall error, as the root mean square over some seeds, is at most 1%.
"""

import time
from collections.abc import Callable, Iterable
from unittest import mock

import numba
import numpy as np
import shapiq

import stream
from benchmarks.figures import DATA, Figure, median_seconds, versus
from stream.events.times import parse_times
from stream.models.loops import final_teams
from stream.models.settings import ModelSelection
from stream.valuation.data import match_data
from stream.valuation.data.groups import group, group_game
from stream.valuation.data.splits import by_time
from stream.valuation.data.streamed import streamed_losses
from stream.valuation.deadline import Watch
from stream.valuation.estimates import Target
from stream.valuation.games.definitions import Game
from stream.valuation.games.exact import worth_table
from stream.valuation.methods import SHAPLEY
from stream.valuation.sampling import sampled

K, HOME_ADVANTAGE, START, UNTIL = 30.0, 100.0, "2018-01-01", "2020-01-01"
BATCH, SEEDS, COVERAGE_SEEDS, REPLAYS = 64, 3, 200, 20_000
REFERENCE_SAMPLES = 500_000
OUR_BUDGETS = range(24_000, 80_000, 6_000)
THEIR_BUDGETS = range(6_000, 20_000, 1_500)


@numba.njit(parallel=True, fastmath=True, error_model="numpy")
def _batched_losses(coalitions, groups, training, scored, teams):
    natural, losses = np.log(10.0) / 400.0, np.zeros(len(coalitions))
    for batch in numba.prange((len(coalitions) + BATCH - 1) // BATCH):
        first = batch * BATCH
        steps = np.ascontiguousarray(coalitions[first : first + BATCH].T) * (K * natural)
        ratings = np.zeros((teams, steps.shape[1]))
        for i in range(len(training)):
            match, step = training[i], steps[groups[i]]
            home, away = ratings[match.home], ratings[match.away]
            edge, score = HOME_ADVANTAGE * natural * (not match.neutral), 1 - match.outcome / 2
            for c in range(len(step)):
                if step[c]:
                    change = step[c] * (score - 1 / (1 + np.exp(away[c] - home[c] - edge)))
                    home[c] += change
                    away[c] -= change
        for i in range(len(scored)):
            match = scored[i]
            edge = HOME_ADVANTAGE * natural * (not match.neutral)
            for c in range(steps.shape[1]):
                z = ratings[match.home, c] - ratings[match.away, c] + edge
                losses[first + c] += np.log(1 + np.exp(-z)) + match.outcome / 2 * z
    return losses / len(scored)


class Tournaments:
    """The largest tournaments and the rest, as each side is given them."""

    def __init__(self, history, players: int) -> None:
        self.history, self.players = history, players
        start, until = parse_times([START, UNTIL])
        self.split = by_time(history.until(until), start)
        self.training, self.scored = np.split(self.split.history.matches, [self.split.valued])
        self.groups = group(history.until(start), "competition", players - 1)
        self._untrained = self._losses(np.zeros((1, players), bool))[0]

    def _losses(self, coalitions):
        owners, teams = self.groups.owners[:, 0].copy(), len(self.history.teams)
        return _batched_losses(coalitions, owners, self.training, self.scored, teams)

    def utility(self, coalitions):
        return self._untrained - self._losses(np.atleast_2d(np.ascontiguousarray(coalitions, bool)))

    def ours(self, **options):
        window = {"start": START, "until": UNTIL, "top": self.players - 1}
        found = stream.value(self.history, by="competition", **window, **options)
        values = {row.player: row.value for row in found.values}
        return np.array([values[name] for name in self.groups.names])

    def as_array(self, found):
        return np.array([found[(player,)] for player in range(self.players)])


def run() -> list[Figure]:
    choice = ModelSelection(("elo",), layers=({"elo": {"k": K, "home_advantage": HOME_ADVANTAGE}},))
    history = stream.load(DATA / "internationals" / "results.csv")[0].choosing(choice)
    few = Tournaments(history, 16)
    return [
        *_exact(few),
        *_sampled(Tournaments(history, 100)),
        _coverage(few),
        *_matches(few),
        *_single_match_accuracy("elo", 2_000_000),
        *_single_match_accuracy("poisson", 40_000_000),
    ]


def _exact(game: Tournaments) -> list[Figure]:
    found = {"ours": game.ours()}

    def theirs():
        computer = shapiq.ExactComputer(game=game.utility, n_players=game.players)
        found["theirs"] = game.as_array(computer("SV", order=1))

    ours_s, theirs_s = median_seconds(game.ours, theirs, repeats=1)
    gap = np.abs(found["ours"] - found["theirs"]).max()
    return [
        versus("Exact Shapley values of 16 groups", ours_s, "s", "shapiq", theirs_s, 5),
        Figure("Their largest difference from shapiq's", gap, "", goal="≤ 1e-5", met=gap <= 1e-5),
    ]


def _sampled(game: Tournaments) -> list[Figure]:
    reference = game.ours(samples=REFERENCE_SAMPLES, seed=SEEDS)

    def theirs(budget: int, seed: int):
        estimator = shapiq.approximator.OddSHAP(game.players, random_state=seed)
        return game.as_array(estimator.approximate(budget, game.utility))

    def to_one_percent(estimate: Callable, budgets: Iterable[int]) -> tuple[float, float]:
        """The time, and the median player's relative error."""
        for budget in budgets:
            start = time.perf_counter()
            errors = np.array([estimate(budget, seed) for seed in range(SEEDS)]) - reference
            seconds = (time.perf_counter() - start) / SEEDS
            if np.linalg.norm(errors) / np.sqrt(SEEDS) <= 0.01 * np.linalg.norm(reference):
                return seconds, 100 * np.median(np.abs(errors / reference))
        raise AssertionError("no budget reached 1%")

    theirs(2_000, 0)
    ours_s, our_median = to_one_percent(
        lambda budget, seed: game.ours(samples=budget, seed=seed), OUR_BUDGETS
    )
    theirs_s, their_median = to_one_percent(theirs, THEIR_BUDGETS)
    return [
        versus("100 groups to 1% overall error", ours_s, "s", "shapiq OddSHAP", theirs_s, 2),
        versus("The median group's error then", our_median, "%", "shapiq OddSHAP", their_median, 1),
    ]


def _coverage(game: Tournaments) -> Figure:
    """The sampler reads worths from a table here, so that many seeds take little time."""
    exact, losses = (
        game.ours(),
        streamed_losses(game.split, "elo", game.groups.owners, game.players),
    )
    with Watch() as watch:
        table = worth_table(group_game(game.groups, losses), watch)
        bits = 1 << np.arange(game.players)
        looked_up = Game(game.groups.names, lambda coalitions, _: table[coalitions @ bits])
        runs = [
            sampled(looked_up, SHAPLEY, Target(precision=0.01, seed=seed), watch)
            for seed in range(COVERAGE_SEEDS)
        ]
    held = 100 * np.mean([np.abs(run.values - exact) <= 1.96 * run.stderr for run in runs])
    job = f"95% intervals that hold the exact value, over {COVERAGE_SEEDS} seeds"
    return Figure(job, held, "%", goal="92–98%", met=92 <= held <= 98)


def _matches(game: Tournaments) -> list[Figure]:
    history, training = game.history, game.training

    def ours():
        return stream.value(history, by="match", start=START, until=UNTIL)

    def replays():
        for _ in range(REPLAYS // 100):
            final_teams(history.settings["elo"], training, history)

    found = ours()
    ours_s, hundredth_s = median_seconds(ours, replays)
    peer = f"{REPLAYS:,} replays (a hundredth, scaled)"
    return [
        versus(f"Each of {len(found.values):,} matches", ours_s, "s", peer, 100 * hundredth_s, 1)
    ]


def _single_match_accuracy(model: str, samples: int) -> list[Figure]:
    """The backward pass against replayed coalitions, on as many matches as those can value."""
    seasons = [DATA / f"leagues/premier-league/season-{years}.csv" for years in ("1718", "1819")]
    history = stream.load(seasons)[0].take(np.arange(610))
    replayed = stream.value(history, by="match", model=model, samples=samples)
    with mock.patch.object(match_data, "MOST_MATCHES_AS_GROUPS", 0):
        found = stream.value(history, by="match", model=model)
    ours, theirs = (answer.to_frame().sort("player") for answer in (found, replayed))
    likeness = np.corrcoef(ours["value"], theirs["value"])[0, 1]
    reach = 1.96 * np.hypot(ours["stderr"], theirs["stderr"])
    held = 100 * ((ours["value"] - theirs["value"]).abs() <= reach).mean()
    job = f"{len(ours)} single matches with {model}"
    return [
        Figure(
            f"{job}: correlation with replays",
            100 * likeness,
            "%",
            goal="≥ 99%",
            met=likeness >= 0.99,
        ),
        Figure(f"{job}: within their error bars", held, "%", goal="≥ 90%", met=held >= 90),
    ]
