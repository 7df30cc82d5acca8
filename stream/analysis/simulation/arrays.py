"""From a plan to the arrays that its runs are played on."""

from dataclasses import dataclass

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.forecast.predict import states_of
from stream.analysis.forecast.scorelines import CHANCES
from stream.analysis.simulation.brackets import slot_rows
from stream.analysis.simulation.engine import NOBODY, Bracket, Groups, Learner, Schedule
from stream.analysis.simulation.sampling import CELL, alias_tables
from stream.analysis.simulation.spec import PARTS_OF_A_POINT, Plan
from stream.analysis.simulation.tables import COLUMNS, POINTS, RATING, RESULT, count_results, rank
from stream.analysis.simulation.tournament import matches_at_venue
from stream.columns.matches import DRAW
from stream.errors import RatingsError
from stream.models.contract import PROBABILITIES
from stream.models.loops import Rated

_ENOUGH_TO_SEE_A_DRAW = 200


@dataclass(frozen=True)
class Stage:
    """Teams are numbered by their place in `Plan.teams`."""

    groups: Groups
    bracket: Bracket
    schedule: Schedule
    learners: list[Learner]
    model: str
    score_model: str | None

    def new_learners(self) -> tuple[Learner | None, Learner | None]:
        """Each block of runs needs its own."""
        fresh: list[Learner | None] = [None, None]
        for i, learner in enumerate(self.learners):
            output = learner.output.copy()
            fresh[i] = learner._replace(
                pool=np.zeros(2, learner.pool.dtype),
                teams=np.zeros(len(learner.teams) + 2, learner.teams.dtype),
                output=output,
                numbers=output.view("f8"),
            )
        return fresh[0], fresh[1]


def stage(plan: Plan, *, update: bool) -> Stage:
    history, teams = plan.history, np.array(plan.teams)
    forecaster = states_of(history)
    states, lead, score_model = forecaster.models, forecaster.blend.lead, forecaster.score_model
    ties = matches_at_venue(plan, *_every_pair(teams if plan.slots else teams[:0]))
    ties["knockout"] = True
    matches = np.concatenate([plan.fixtures, ties])
    found = forecaster.forecast(matches, history)

    # A model of scores would forecast draws in a sport that has none.
    outcomes = history.matches["outcome"]
    has_draws = len(outcomes) < _ENOUGH_TO_SEE_A_DRAW or bool((outcomes == DRAW).any())
    if not has_draws:
        chances = found.chances
        chances["p_home"] /= chances["p_home"] + chances["p_away"]
        chances["p_draw"], chances["p_away"] = 0.0, 1.0 - chances["p_home"]

    learners = []
    for model in dict.fromkeys([lead, score_model or lead]) if update else ():
        gives = PROBABILITIES * (model == lead) + ("home_goals", "away_goals", "rho") * (
            model == score_model
        )
        params = states[model].model.match_params(states[model].settings, matches, history)
        learners.append(_learner(states[model], teams, params, gives))

    numbers = np.full(len(history.teams), NOBODY)
    numbers[teams] = np.arange(len(teams))
    for side in ("home", "away"):
        matches[side] = numbers[matches[side]]
    tabled = found.chances[: len(plan.fixtures)]
    tables = (
        (np.empty(0, CELL), np.zeros(len(tabled) + 1, "i8")) if update else alias_tables(tabled)
    )
    groups = _groups(plan, numbers, states[lead].teams["rating"][teams], *tables)
    return Stage(
        groups=groups,
        bracket=_bracket(plan, numbers, groups),
        schedule=Schedule(matches, found.chances, has_draws),
        learners=learners,
        model=forecaster.blend.name,
        score_model=score_model,
    )


def _every_pair(teams: Array) -> tuple[Array, Array]:
    return np.repeat(teams, len(teams)), np.tile(teams, len(teams))


def _learner(rated: Rated, teams: Array, params: Array, gives: tuple[str, ...]) -> Learner:
    fields, output = rated.model.output.names or (), np.zeros(1, rated.model.output)
    sources = [
        fields.index(field) if field in gives and field in fields else NOBODY
        for field in CHANCES.names or ()
    ]
    state = rated.pool, rated.teams[teams]
    settings = rated.model.pack(rated.settings)
    return Learner(settings, params, *state, *state, output, output.view("f8"), np.array(sources))


def _groups(plan: Plan, numbers: Array, ratings: Array, cells: Array, bounds: Array) -> Groups:
    listed = np.concatenate([plan.played, plan.fixtures])
    results = np.zeros(len(listed), RESULT)
    results["outcome"] = listed["outcome"]
    for side in ("home", "away"):
        results[side] = numbers[listed[side]]
        results[f"{side}_score"] = np.maximum(listed[f"{side}_score"], 0)

    points = np.array([round(p * PARTS_OF_A_POINT) for p in plan.scoring.points])
    table = np.zeros((len(ratings), COLUMNS), "i8")
    table[:, RATING] = np.unique(ratings, return_inverse=True)[1]
    for name, change in plan.scoring.adjustments.items():
        if (team := numbers[plan.history.team(name)]) == NOBODY:
            raise RatingsError(f'"{name}" is not in the {plan.kind}, so has no points to adjust.')
        table[team, POINTS] += round(change * PARTS_OF_A_POINT)
    count_results(table, results[: len(plan.played)], points)
    apart = [place == 0 for teams in plan.groups.values() for place in range(len(teams))]
    return Groups(
        np.array(apart, bool), table, results, points, plan.scoring.rules(), cells, bounds
    )


def _bracket(plan: Plan, numbers: Array, groups: Groups) -> Bracket:
    size = len(plan.teams) if plan.slots else 0
    winners = np.full((size, size), NOBODY, "i4")
    for pair in reversed(plan.decided if size else ()):
        winner, loser = numbers[list(pair)]
        winners[winner, loser] = winners[loser, winner] = winner
    slots, contenders, row_of = slot_rows(plan, _slots_as_played(plan, groups))
    return Bracket(slots, contenders, len(plan.open_slots), row_of, winners)


def _slots_as_played(plan: Plan, groups: Groups) -> dict[int, int]:
    """The open slots whose place is known, because the team across from them has played it."""
    if len(plan.fixtures) or not plan.open_slots:
        return {}
    order, apart, table = np.arange(len(plan.teams)), groups.apart.copy(), groups.table.copy()
    dice = np.zeros(1, "u8")
    rank(order[: len(apart)], apart, table, groups.results, groups.points, groups.rules, dice)
    teams = np.array(plan.teams)[order].tolist()
    rivals: dict[int, int] = {}
    for one, other in (*plan.decided, *plan.level):
        rivals.setdefault(one, other)
        rivals.setdefault(other, one)
    return {
        slot: place
        for slot, places in plan.open_slots.items()
        for place in places
        if plan.slots[slot ^ 1] != NOBODY
        and rivals.get(teams[place]) == teams[plan.slots[slot ^ 1]]
    }
