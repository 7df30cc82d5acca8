"""Each team's chance of each place and stage, from many runs of a plan."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.forecast.predict import newcomer_note, states_of, unlinked_note
from stream.analysis.simulation.answer import Simulation, TeamChances
from stream.analysis.simulation.arrays import Stage, stage
from stream.analysis.simulation.engine import Counts, play_runs
from stream.analysis.simulation.spec import PARTS_OF_A_POINT, Plan
from stream.analysis.simulation.tables import POINTS
from stream.cores import usable_cores
from stream.errors import RatingsError, option
from stream.ledger.indexes.links import NO_RESULTS
from stream.models.blend.forecaster import Forecaster

DEFAULT_RUNS = 10_000
MAX_RUNS = 10_000_000
MAX_THREADS = 256
MAX_WORK = 10_000_000_000
"""Of runs times the cost of one, counted in league matches."""
_LEARNED = 40
"""The cost of a match that a model learns from."""
_IN_A_TIE = 4
_BLOCK_WORK = 1_000_000
_TAIL = 0.025
_MOST_NOTES = 5

Progress = Callable[[int, int], None]
"""Is told the runs done and the runs asked for. It may raise to stop the simulation."""


def simulate(
    plan: Plan,
    *,
    runs: int = DEFAULT_RUNS,
    seed: int = 0,
    update: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    states: Forecaster | None = None,
) -> Simulation:
    """The same for a seed on any number of threads. With `update`, ratings move inside a run.

    `states` saves rating the plan's history, if they are to hand.
    """
    _check_range("runs", runs, 1, MAX_RUNS)
    _check_range("seed", seed, 0, 2**63 - 1)
    _check_range("threads", 1 if threads is None else threads, 1, MAX_THREADS)
    states = states or states_of(plan.history)
    staged = stage(plan, states, update=update)
    cost = _cost_of_a_run(plan, staged)
    if runs * cost > MAX_WORK:
        raise RatingsError(f"This {plan.kind} allows {MAX_WORK // cost:,} runs, not {runs:,}.")
    shape = len(plan.teams), max(map(len, plan.groups.values()), default=0)

    def no_counts() -> Counts:
        rounds = np.zeros((shape[0], len(plan.slots).bit_length()), "i8")
        final_points = np.zeros((shape[0], staged.groups.bins), "i8")
        return Counts(np.zeros(shape, "i8"), rounds, np.zeros((shape[0], 2)), final_points)

    # Blocks do not depend on the threads, and are added up in order.
    block, total = max(_BLOCK_WORK // cost, min(shape[1], 100), 1), no_counts()

    def play(first: int) -> Counts:
        counts, span = no_counts(), (first, min(first + block, runs))
        parts = staged.groups, staged.bracket, staged.ties, staged.schedule
        play_runs(*parts, staged.new_learner(), int(seed), span, counts)
        return counts

    with ThreadPoolExecutor(threads or usable_cores()) as workers:
        try:
            for done, counts in enumerate(workers.map(play, range(0, runs, block)), 1):
                for running, more in zip(total, counts, strict=True):
                    running += more
                if progress:
                    progress(min(done * block, runs), runs)
        finally:
            workers.shutdown(cancel_futures=True)

    teams = _chances(plan, staged, total, runs)
    for winner, loser in plan.decided:
        if teams[plan.teams.index(loser)].title:
            names = plan.history.teams
            raise RatingsError(
                f'"{names[winner]}" beat "{names[loser]}", but the bracket need not bring them '
                f"together. Check {option('start')} and {option('competition')}, or give the "
                "bracket as it now stands."
            )
    return Simulation(
        pool=plan.history.pool,
        offset=plan.history.offset,
        kind=plan.kind,
        basis=" ".join([plan.basis, *_cautions(plan)]),
        runs=int(runs),
        seed=int(seed),
        update=update,
        model=states.blend.name,
        score_model=states.score_model,
        uncertainty_model=states.lead if staged.schedule.doubts.any() else None,
        teams=sorted(teams, key=_best_first),
    )


def _cautions(plan: Plan) -> list[str]:
    names, groups = plan.history.teams, plan.history.groups
    notes = [newcomer_note(names[team]) for team in plan.teams if groups[team] == NO_RESULTS]
    if len(notes) > _MOST_NOTES:
        notes = [f"{len(notes):,} teams have no results, so they are forecast as newcomers."]
    apart = list({groups[t]: names[t] for t in plan.teams if groups[t] != NO_RESULTS}.values())
    return [*notes, unlinked_note(*apart[:2])] if len(apart) > 1 else notes


def _check_range(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise RatingsError(
            f"{option(name)} must be a whole number from {least} to {most:,}, not {value}."
        )


def _cost_of_a_run(plan: Plan, staged: Stage) -> int:
    each = 1 if staged.learner is None else _LEARNED
    games = sum(most * len(plan.slots) >> stage for stage, most in enumerate(plan.games, 1))
    ranking = len(plan.played) + 10 * len(plan.teams)
    return each * len(plan.fixtures) + max(each, _IN_A_TIE) * games + ranking


def _chances(plan: Plan, staged: Stage, counts: Counts, runs: int) -> list[TeamChances]:
    places, rounds = counts.places / runs, counts.rounds / runs
    titles = rounds[:, -1] if rounds.size else places[:, 0]
    stages = [_stage_name(len(plan.slots) >> i) for i in range(rounds.shape[1] - 1)]
    points = staged.groups.table[:, POINTS] / PARTS_OF_A_POINT
    gained, squares = counts.points.T / runs
    error = np.sqrt(np.maximum(squares - gained**2, 0.0) / runs) / PARTS_OF_A_POINT
    played = np.bincount(
        np.concatenate([plan.played["home"], plan.played["away"]]),
        minlength=len(plan.history.teams),
    )
    shares = counts.final_points.cumsum(axis=1) / runs
    bins = np.array([(shares < share).sum(axis=1) for share in (_TAIL, 1.0 - _TAIL)])
    low, high = (staged.groups.fewest_points + bins * staged.groups.bin_width) / PARTS_OF_A_POINT
    group_of = {team: name for name, teams in plan.groups.items() for team in teams}

    def stderr(chances: Array) -> Array:
        return np.sqrt(chances * (1.0 - chances) / runs)

    def of(i: int, team: int) -> TeamChances:
        fields: dict[str, Any] = {}
        if team in group_of:
            own = places[i, : len(plan.groups[group_of[team]])]
            fields |= {
                "group": group_of[team] or None,
                "played": int(played[team]),
                "points": float(points[i]),
                "expected_points": float(points[i] + gained[i] / PARTS_OF_A_POINT),
                "expected_points_stderr": float(error[i]),
                "points_low": float(low[i]),
                "points_high": float(high[i]),
                "places": own.tolist(),
                "places_stderr": stderr(own).tolist(),
            }
        if stages:
            fields["stages"] = dict(zip(stages, rounds[i].tolist(), strict=False))
            fields["stages_stderr"] = dict(zip(stages, stderr(rounds[i]).tolist(), strict=False))
        name, title = plan.history.teams[team], titles[i]
        return TeamChances(
            team=name, title=float(title), title_stderr=float(stderr(title)), **fields
        )

    return [of(i, team) for i, team in enumerate(plan.teams)]


def _stage_name(teams: int) -> str:
    return {2: "final", 4: "semi-final", 8: "quarter-final"}.get(teams, f"round of {teams}")


def _best_first(team: TeamChances) -> tuple[list[float], float, str]:
    reached = [team.title, *reversed((team.stages or {}).values())]
    mean_place = sum(place * p for place, p in enumerate(team.places or []))
    return [-p for p in reached], mean_place, team.team
