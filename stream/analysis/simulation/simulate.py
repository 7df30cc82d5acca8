"""Each team's chance of each place and stage, from many runs of a plan."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.analysis.simulation.arrays import Stage, stage
from stream.analysis.simulation.engine import Counts, play_runs
from stream.analysis.simulation.spec import PARTS_OF_A_POINT, Plan
from stream.analysis.simulation.tables import POINTS
from stream.errors import RatingsError

DEFAULT_RUNS = 10_000
MAX_RUNS = 10_000_000
MAX_THREADS = 256
MAX_WORK = 10_000_000_000
"""Of runs times the cost of one, counted in matches whose scores are looked up."""
_WORKED_OUT = 40
"""The cost of a match whose score is not looked up."""
_BLOCK_WORK = 1_000_000

Progress = Callable[[int, int], None]
"""Is told the runs done and the runs asked for. It may raise to stop the simulation."""


class TeamChances(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`places` are in the league or the group, from first. `stages` are those it reaches."""

    team: str
    title: float
    title_stderr: float
    group: str | None = None
    played: int | None = None
    points: float | None = None
    expected_points: float | None = None
    expected_points_stderr: float | None = None
    places: list[float] | None = None
    places_stderr: list[float] | None = None
    stages: dict[str, float] | None = None
    stages_stderr: dict[str, float] | None = None


class Simulation(Struct, frozen=True, kw_only=True):
    """Outcomes come from `model`, and their scores from `score_model`."""

    pool: str
    offset: int
    kind: str
    basis: str
    runs: int
    seed: int
    update: bool
    model: str
    score_model: str | None
    teams: list[TeamChances]


def simulate(
    plan: Plan,
    *,
    runs: int = DEFAULT_RUNS,
    seed: int = 0,
    update: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """The same for a seed on any number of threads. With `update`, ratings move inside a run."""
    _check_range("--runs", runs, 1, MAX_RUNS)
    _check_range("--seed", seed, 0, 2**63 - 1)
    _check_range("--threads", 1 if threads is None else threads, 1, MAX_THREADS)
    staged = stage(plan, update=update)
    cost = _cost_of_a_run(plan, staged)
    if runs * cost > MAX_WORK:
        raise RatingsError(f"This {plan.kind} allows {MAX_WORK // cost:,} runs, not {runs:,}.")
    shape = len(plan.teams), max(map(len, plan.groups.values()), default=0)

    def no_counts() -> Counts:
        rounds = np.zeros((shape[0], len(plan.slots).bit_length()), "i8")
        return Counts(np.zeros(shape, "i8"), rounds, np.zeros((shape[0], 2)))

    # Blocks do not depend on the threads, and are added up in order.
    block, total = max(_BLOCK_WORK // cost, min(shape[1], 100), 1), no_counts()

    def play(first: int) -> Counts:
        counts, span = no_counts(), (first, min(first + block, runs))
        parts = staged.groups, staged.bracket, staged.schedule
        play_runs(*parts, *staged.new_learners(), int(seed), span, counts)
        return counts

    with ThreadPoolExecutor(threads or os.cpu_count()) as workers:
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
                "together. Check --from and --competition, or give the bracket as it now stands."
            )
    return Simulation(
        pool=plan.history.pool,
        offset=plan.history.offset,
        kind=plan.kind,
        basis=plan.basis,
        runs=int(runs),
        seed=int(seed),
        update=update,
        model=staged.model,
        score_model=staged.score_model,
        teams=sorted(teams, key=_best_first),
    )


def _check_range(option: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise RatingsError(
            f"{option} must be a whole number from {least} to {most:,}, not {value}."
        )


def _cost_of_a_run(plan: Plan, staged: Stage) -> int:
    each = 1 if len(staged.groups.cells) else _WORKED_OUT
    ranking = len(plan.played) + 10 * len(plan.teams)
    return each * len(plan.fixtures) + _WORKED_OUT * len(plan.slots) + ranking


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
