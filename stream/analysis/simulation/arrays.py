"""From a plan to the arrays that its runs are played on."""

import math
from dataclasses import dataclass

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.analysis.forecast.fixtures import new_fixtures
from stream.analysis.simulation.brackets import slot_rows
from stream.analysis.simulation.engine import Bracket, Groups
from stream.analysis.simulation.play import Learner, Schedule, lead_of
from stream.analysis.simulation.score_tables import score_tables
from stream.analysis.simulation.spec import PARTS_OF_A_POINT, Plan
from stream.analysis.simulation.tables import COLUMNS, POINTS, RATING, RESULT, count_results, rank
from stream.analysis.simulation.ties import GAME, NOBODY, Ties
from stream.analysis.simulation.tournament import matches_at_venue
from stream.columns.matches import DRAW
from stream.errors import RatingsError
from stream.models.blend.forecaster import BLEND, Forecaster
from stream.models.contract import PROBABILITIES
from stream.models.loops import Rated
from stream.models.scores.grid import CHANCES

_ENOUGH_TO_SEE_A_DRAW = 200
_MOST_POINT_BINS = 1_000


@dataclass(frozen=True)
class Stage:
    """Teams are numbered by their place in `Plan.teams`."""

    groups: Groups
    bracket: Bracket
    ties: Ties
    schedule: Schedule
    learner: Learner | None

    def new_learner(self) -> Learner | None:
        """Each block of runs needs its own."""
        if (learner := self.learner) is None:
            return None
        pool, teams, match = learner.pool.copy(), learner.teams.copy(), learner.match.copy()
        spares = pool.copy(), teams[:2].copy(), match.copy()
        output = learner.output.copy()
        return learner._replace(pool=pool, teams=teams, spares=spares, match=match, output=output)


def stage(plan: Plan, states: Forecaster, *, update: bool) -> Stage:
    history, teams, lead = plan.history, np.array(plan.teams), states.models[states.lead]
    singles, homes = _knockout_matches(plan, teams)
    matches = np.concatenate([plan.fixtures, singles, homes])
    if matches["lineup"].any():
        raise RatingsError("A simulation plays one team against another, not sides of players.")
    found = states.forecast(matches, history)

    # On its own, a model of scores would forecast draws in a sport that has none.
    outcomes, chances = history.matches["outcome"], found.chances
    has_draws = len(outcomes) < _ENOUGH_TO_SEE_A_DRAW or (outcomes == DRAW).any()
    if not has_draws and states.blend.name != BLEND:
        chances["p_home"] /= chances["p_home"] + chances["p_away"]
        chances["p_draw"], chances["p_away"] = 0.0, 1.0 - chances["p_home"]
    odds, scores = score_tables(chances, found.shapes)

    learner = None
    if update:
        own = np.zeros(len(matches), CHANCES)
        for field in PROBABILITIES:
            own[field] = found.outputs[states.lead].matches[field]
        _note_leads(own, odds)
        params = lead.model.match_params(lead.settings, matches, history)
        state, match = (lead.pool, lead.teams[teams]), matches[:1]
        spares, output = (*state, match), np.zeros(1, lead.model.output)
        packed = lead.model.pack(lead.settings)
        learner = Learner(packed, params, *state, *state, spares, match, output)

    numbers = np.full(len(history.teams), NOBODY)
    numbers[teams] = np.arange(len(teams))
    for side in ("home", "away"):
        matches[side] = numbers[matches[side]]
    variances = np.zeros(len(teams))
    if lead.model.strength_variance and not update:
        variances = _variances(lead, teams, matches, len(plan.fixtures))
        odds["shrink"] = (1.0 + variances[matches["home"]] + variances[matches["away"]]) ** -0.5

    groups = _groups(plan, numbers, lead.teams["rating"][teams])
    first = len(plan.fixtures)
    return Stage(
        groups=groups,
        bracket=_bracket(plan, groups),
        ties=_ties(plan, numbers, first, first + len(singles)),
        schedule=Schedule(matches, odds, scores, np.sqrt(variances)),
        learner=learner,
    )


@kernel
def _note_leads(chances: Array, odds: Array) -> None:
    for i in range(len(chances)):
        odds[i].lead = lead_of(chances[i])


def _knockout_matches(plan: Plan, teams: Array) -> tuple[Array, Array]:
    """For each ordered pair: a single match, and one of a longer tie, if any round has those."""
    pairs, none = (np.repeat(teams, len(teams)), np.tile(teams, len(teams))), plan.fixtures[:0]
    singles = matches_at_venue(plan, *pairs) if 1 in plan.games else none
    homes = none
    if max(plan.games, default=1) > 1:
        when = {"played_at": plan.played_at, "competition": plan.competition}
        homes = new_fixtures(plan.history, *pairs, neutral=plan.neutral, **when)  # type: ignore[arg-type]
    singles["knockout"], homes["knockout"] = True, True
    return singles, homes


def _variances(lead: Rated, teams: Array, matches: Array, fixtures: int) -> Array:
    """Of each team's mean strength over what is left, in squared units of a match's luck.

    The mean of a random walk varies as much as the walk does a third of the way along.
    """
    assert lead.model.strength_variance
    times = matches["played_at"][: fixtures or 1]
    sides = np.concatenate([matches["home"][:fixtures], matches["away"][:fixtures]])
    when = times.min() + (times.max() - times.min()) / 3
    played = np.bincount(sides, minlength=len(teams)) / 3
    return lead.model.strength_variance(
        lead.settings, lead.pool[0], lead.teams[teams], when, played
    )


def _groups(plan: Plan, numbers: Array, ratings: Array) -> Groups:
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

    to_play = results[len(plan.played) :]
    left = np.bincount(np.concatenate([to_play["home"], to_play["away"]]), minlength=len(ratings))
    reach = int(left.max() * (points[0] - points[2]))
    width = max(math.gcd(*(points - points[2]).tolist()), -(-reach // _MOST_POINT_BINS), 1)
    return Groups(
        apart=np.array(apart, bool),
        table=table,
        results=results,
        fixtures=len(to_play),
        points=points,
        rules=plan.scoring.rules(),
        fewest_points=table[:, POINTS] + left * points[2],
        bin_width=width,
        bins=reach // width + 1,
    )


def _ties(plan: Plan, numbers: Array, singles: int, homes: int) -> Ties:
    size = len(plan.teams) if plan.slots else 0
    played = np.array(sorted(plan.tie_games if size else (), key=lambda g: sorted(g[:2])), GAME)
    for field in ("home", "away", "through"):
        played[field] = np.where(played[field] == NOBODY, NOBODY, numbers[played[field]])
    spans = np.zeros((size, size, 2), "i4")
    for at, (one, other) in reversed(list(enumerate(played[["home", "away"]].tolist()))):
        spans[one, other] = spans[other, one] = at, spans[one, other, 1] + 1
    return Ties(np.array(plan.games, "i8"), plan.away_goals, singles, homes, played, spans)


def _bracket(plan: Plan, groups: Groups) -> Bracket:
    slots, contenders, row_of = slot_rows(plan, _slots_as_played(plan, groups))
    return Bracket(slots, contenders, len(plan.open_slots), row_of)


def _slots_as_played(plan: Plan, groups: Groups) -> dict[int, int]:
    """The open slots whose place is known, because the team across from them has played it."""
    if len(plan.fixtures) or not plan.open_slots:
        return {}
    order, apart, table = np.arange(len(plan.teams)), groups.apart.copy(), groups.table.copy()
    dice = np.zeros(1, "u8")
    rank(order[: len(apart)], apart, table, groups.results, groups.points, groups.rules, dice)
    teams = np.array(plan.teams)[order].tolist()
    rivals: dict[int, int] = {}
    for one, other, *_ in plan.tie_games:
        rivals.setdefault(one, other)
        rivals.setdefault(other, one)
    return {
        slot: place
        for slot, places in plan.open_slots.items()
        for place in places
        if plan.slots[slot ^ 1] != NOBODY
        and rivals.get(teams[place]) == teams[plan.slots[slot ^ 1]]
    }
