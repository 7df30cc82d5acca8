"""The values of very many single matches, from a pass that gives all their marginals at once."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import MISSING
from stream.errors import option
from stream.events.times import UNDATED_DAY
from stream.ledger.history import History
from stream.valuation.data.groups import REST
from stream.valuation.deadline import Watch
from stream.valuation.estimates import FEWEST_ROUNDS, Estimate, Target, average
from stream.valuation.methods import LEAVE_ONE_OUT, Semivalue

_FEWEST_DRAWS, _MOST_DRAWS = 8, 64
_STEPS_A_ROUND, _STEPS_A_TASK = 8_000_000, 400_000


class Passes(Protocol):
    def total(self) -> float: ...
    def marginals(self, kept: Array, random: np.random.Generator, /) -> Array: ...


def match_values(
    passes: Passes, matches: int, method: Semivalue, target: Target, watch: Watch
) -> Estimate:
    total = passes.total()
    notes = [
        "The values are approximate: each marginal is estimated to second order, and the standard "
        "errors cover only the sampling."
    ]
    if method == LEAVE_ONE_OUT:
        values = passes.marginals(np.ones(matches, bool), np.random.default_rng(target.seed))
        return Estimate("backward-pass", total, values, notes=notes)
    draws = min(max(_STEPS_A_ROUND // matches, _FEWEST_DRAWS), _MOST_DRAWS)
    budget = target.samples or sys.maxsize
    draws = min(draws, max(budget // FEWEST_ROUNDS, 1))
    rounds = _rounds(passes, matches, method, target.seed, budget // draws, draws, watch)
    if method.efficient:  # Most of a round's noise is common to all matches.
        rounds = (values + (total - values.sum()) / matches for values in rounds)
    found = average(rounds, target, watch, round_size=draws)
    if found.rounds < FEWEST_ROUNDS:
        limit = option("samples" if found.samples >= budget else "time_limit_s")
        notes.append(
            f"Only {found.samples} coalitions were drawn, so they are rough. Raise {limit}."
        )
    else:
        notes += found.notes
    return Estimate("backward-pass", total, found.values, found.stderr, found.samples, notes=notes)


def largest_matches(found: Estimate, top: int) -> tuple[Array, Estimate]:
    """The indices of those that matter most either way. The estimate ends with the others' sum."""
    kept, rest = np.split(np.argsort(-np.abs(found.values), kind="stable"), [top])
    stderr = found.stderr
    return kept, replace(
        found,
        values=np.append(found.values[kept], found.values[rest].sum()),
        stderr=None if stderr is None else np.append(stderr[kept], np.linalg.norm(stderr[rest])),
        by_size=None,
        notes=[*found.notes, f"{REST} sums {len(rest):,} matches; its error is a rough guide."],
    )


def describe(history: History, indices: Array) -> list[str]:
    teams, matches = history.teams, history.matches[indices]
    days = np.datetime_as_string(matches["played_at"].astype("datetime64[us]"), "D").tolist()
    fields = matches[["home", "away", "home_score", "away_score", "outcome", "lineup"]].tolist()
    return [
        ("" if day == UNDATED_DAY else f"{day} ")
        + f"{teams[home]} "
        + (("beat", "drew with", "lost to")[outcome] if x == MISSING else f"{x}–{y}")
        + f" {teams[away]}{', with others' if lineup else ''}"
        for day, (home, away, x, y, outcome, lineup) in zip(days, fields, strict=True)
    ]


def _rounds(
    passes: Passes,
    matches: int,
    method: Semivalue,
    seed: int,
    rounds: int,
    draws: int,
    watch: Watch,
) -> Iterator[Array]:
    """A round that the time limit cuts is dropped, unless it is the first."""
    power = 3 if method.fixed is None and draws > 1 else 1
    tasks = min(max(matches * draws // _STEPS_A_TASK, 4), draws)

    def draw(key: tuple[int, int]) -> Array:
        random, marginals = np.random.default_rng([seed, *key]), np.zeros(matches)
        for stratum in range(key[1], draws, tasks):
            # A match adds most to a small coalition, so small chances are drawn most often.
            low, high = (np.array([stratum, stratum + 1]) / draws) ** power
            kept = random.random(matches) < method.quantile(random.uniform(low, high, 1))
            marginals += (high - low) * passes.marginals(kept, random)
        return marginals

    for number in range(rounds):
        values = np.zeros(matches)
        for part in watch.map(draw, ((number, task) for task in range(tasks))):
            if number and watch.overdue():
                return
            values += part
        yield values
