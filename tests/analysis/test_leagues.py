from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import stream
from stream.analysis.forecast.fixtures import new_fixtures
from stream.analysis.simulation.league import league_plan
from stream.analysis.simulation.score_tables import STEPS, score_tables
from stream.analysis.simulation.spec import TIE_BREAKS, Scoring
from stream.analysis.simulation.tables import COLUMNS, RESULT, count_results, rank
from stream.errors import RatingsError
from stream.events.times import parse_times
from stream.library.sources import load
from stream.models.scores.grid import CHANCES, grid_of
from stream.models.scores.shape import NEW_SHAPE
from tests.support.events import Run, fixture, result
from tests.support.histories import season


def with_fixtures(history, *pairs):
    fixtures = new_fixtures(history, *zip(*pairs, strict=True))
    return replace(history, fixtures=fixtures, fixture_ids=list(map(str, pairs)))


@pytest.mark.parametrize("kind", [{}, {"scores": False}, {"mean": 105, "spread": 0.01}])
def test_the_last_matches_agree_with_every_way_they_can_end(kind):
    history = with_fixtures(season(9, teams=3, seed=3, **kind), (0, 1), (2, 0), (1, 2), (2, 1))
    models = ["elo", "poisson"]  # Neither has uncertainty, so matches are independent.
    found = stream.simulate(history, tie_breaks=[], runs=100_000, model=models)
    now = {team.team: team.points for team in found.teams}
    fixtures = stream.predict_fixtures(history, model=models).rows(named=True)
    titles, means = dict.fromkeys(now, 0.0), dict.fromkeys(now, 0.0)
    for outcomes in product([("p_home", 3, 0), ("p_draw", 1, 1), ("p_away", 0, 3)], repeat=4):
        points, p = dict(now), 1.0
        for match, (field, home, away) in zip(fixtures, outcomes, strict=True):
            p *= match[field]
            points[match["home"]] += home
            points[match["away"]] += away
        best = [team for team in points if points[team] == max(points.values())]
        for team in points:
            titles[team] += p * (team in best) / len(best)
            means[team] += p * points[team]
    for team in found.teams:
        assert abs(team.title - titles[team.team]) <= 4 * team.title_stderr + 1e-4
        assert abs(team.expected_points - means[team.team]) <= 4 * team.expected_points_stderr


def test_simulated_scores_follow_the_grid():
    chances = np.array([(0.5, 0.3, 0.2, 1.4, 1.1, -0.2)], CHANCES)
    (_, _, grid), (_, (table,)) = grid_of(chances, NEW_SHAPE), score_tables(chances, NEW_SHAPE)
    drawn = np.zeros(grid.shape)
    for chance, scores in zip((0.5, 0.3, 0.2), table, strict=True):
        np.add.at(drawn, tuple(scores.T), chance / STEPS)
    assert np.abs(drawn - grid).max() < 0.5 / STEPS


def slow_order(teams, games, rules):
    """Lists of teams that are level, best first."""
    if len(teams) < 2 or not rules:
        return [set(teams)]
    rule = rules[0]
    among = rule.startswith("head-to-head")
    counted = [g for g in games if not among or (g[0] in teams and g[1] in teams)]

    def key(team):
        own = [(x, y) for h, _, x, y in counted if h == team]
        own += (away := [(y, x) for _, a, x, y in counted if a == team])
        values = {
            "points": sum(3 * (x > y) + (x == y) for x, y in own),
            "goal-difference": sum(x - y for x, y in own),
            "goals-for": sum(x for x, _ in own),
            "wins": sum(x > y for x, y in own),
            "away-goals": sum(x for x, _ in away),
        }
        return values.get(rule.removeprefix("head-to-head-"), tuple(values.values())[:3])

    ties = [[t for t in teams if key(t) == k] for k in sorted(set(map(key, teams)), reverse=True)]
    rest = rules if rule == "head-to-head" and len(ties) > 1 else rules[1:]
    return [level for tie in ties for level in slow_order(tie, games, rest)]


@given(
    st.lists(
        st.tuples(st.sampled_from(list(permutations(range(5), 2))), *[st.integers(0, 2)] * 2),
        max_size=14,
    ),
    st.lists(st.sampled_from(sorted(set(TIE_BREAKS) - {"rating", "lots"})), unique=True),
)
def test_tie_breaks_rank_as_the_slow_way_does(games, tie_breaks):
    games = [(*teams, x, y) for teams, x, y in games]
    results = np.array([(h, a, x, y, 1 - np.sign(x - y)) for h, a, x, y in games], RESULT)
    table, points, order = np.zeros((5, COLUMNS), "i8"), np.array([3, 1, 0]), np.arange(5)
    count_results(table, results, points)
    rules = Scoring(tie_breaks=tie_breaks).rules()
    rank(order, order == 0, table, results, points, rules, np.zeros(1, "u8"))
    ranked = iter(order.tolist())
    for level in slow_order(range(5), games, ["points", *tie_breaks]):
        assert {next(ranked) for _ in level} == level


@pytest.mark.parametrize("update", [False, True])
def test_a_seed_repeats_on_any_number_of_threads(update):
    history, runs = season(200, teams=40), 200 if update else 3_000

    def run(**options):
        return stream.simulate(history, meetings=1, runs=runs, update=update, **options)

    assert run(threads=1) == run(threads=3) != run(seed=1)
    assert np.sum([team.places for team in run().teams], axis=0) == approx(np.ones(40))


def test_ratings_that_update_spread_the_outcomes():
    history = with_fixtures(season(1, teams=2), *[(0, 1), (1, 0)] * 20)

    def spread(rate, update):
        settings = {"poisson": {"rate": rate, "adaptive": False}}
        found = stream.simulate(history, model="poisson", settings=settings, update=update)
        return found.teams[0].expected_points_stderr

    assert spread(0.0, True) == approx(spread(0.0, False), rel=0.05)
    assert spread(0.05, True) > 1.5 * spread(0.05, False)


def test_errors_in_ratings_spread_a_season_but_leave_each_match_its_chances():
    history = with_fixtures(season(8, teams=2), *[(0, 1), (1, 0)] * 20)
    found, fixtures = stream.simulate(history, runs=40_000), stream.predict_fixtures(history)
    team = next(team for team in found.teams if team.team == "team 0")
    wins = np.where(fixtures["home"] == "team 0", fixtures["p_home"], fixtures["p_away"])
    means = 3 * wins + fixtures["p_draw"].to_numpy()
    assert abs(team.expected_points - team.points - means.sum()) < 4 * team.expected_points_stderr
    if_independent = np.sqrt((6 * wins + means - means**2).sum())
    assert team.points_high - team.points_low > 1.5 * 3.92 * if_independent
    assert found.uncertainty_model == "kalman"


def test_leagues_that_nothing_links_are_not_simulated_as_one():
    events = [
        *(e for teams in ("ABCD", "WXYZ") for e in round_robin(teams, teams, AUTUMN)),
        *(e for t in ("ABCDE", "WXYZ") for e in round_robin(f"f{t}", t, ["2023-10-20"], fixture)),
    ]
    history = Run(events).view().history()
    with pytest.raises(RatingsError, match=r"holds 2 leagues.*Which should be simulated"):
        stream.simulate(history)
    found = stream.simulate(history, league="B")
    assert sorted(team.team for team in found.teams) == list("ABCDE")
    assert '"E" has no results' in found.basis
    assert "rest on nothing" in stream.simulate(history, league="all").basis


def test_real_final_points_fall_outside_their_range_one_time_in_twenty(shared):
    files = sorted((shared / "data/leagues").glob("*/*.csv"))
    ranges = stream.backtest(files, start="2014-07-01", of="seasons", warn=print)
    assert len(ranges) == 490 and 0.03 <= 1 - ranges["inside"].mean() <= 0.07


def test_a_sport_without_draws_gets_none():
    history = season(900, teams=2, mean=20, spread=0.02)
    history = replace(history, matches=history.matches[history.matches["outcome"] != 1])
    found = stream.simulate(with_fixtures(history, (0, 1)), model="poisson")
    assert sum(team.expected_points - team.points for team in found.teams) == approx(3)


def round_robin(name, teams, dates, kind=result, **more):
    pairs = list(permutations(teams, 2))
    return [
        kind(f"{name}{n}", *pair, **more) | {"played_at": dates[n * len(dates) // len(pairs)]}
        for n, pair in enumerate(pairs)
    ]


AUTUMN = ["2023-08-20", "2023-09-10", "2023-10-01"]
LAST_SEASON = ["2022-08-20", "2022-11-01", "2023-02-01", "2023-05-20"]


@pytest.mark.parametrize(
    ("earlier", "in_table"),
    [
        (round_robin("a", "ABCD", LAST_SEASON), 0),
        (round_robin("a", "ABCE", ["2023-06-20", "2023-07-10"]), 0),  # Relegation; a short summer.
        (round_robin("a", "ABCD", ["2023-06-20", "2023-07-10"]), 12),  # A break within a season.
        (round_robin("a", "ABCD", ["2023-08-19"], competition="Cup"), 0),
        (round_robin("a", "ABCD", ["2023-08-19"], knockout=True), 0),
        ([fixture("called off", "A", "B") | {"played_at": "2020-03-20"}], 0),
    ],
)
def test_the_table_holds_only_the_current_season(earlier, in_table):
    now = round_robin("b", "ABCD", AUTUMN, competition="League")
    left = round_robin("c", "ABCD", ["2023-10-20"], fixture, competition="League")
    plan = league_plan(Run([*earlier, *now, *left]).view().history())
    assert (len(plan.played), len(plan.fixtures)) == (12 + in_table, 12)
    assert ("left out: 1." in plan.basis) == (earlier[0]["type"] == "fixture")


def test_a_new_season_starts_with_an_empty_table():
    events = [*round_robin("a", "ABCD", LAST_SEASON), *round_robin("b", "ABCD", AUTUMN, fixture)]
    history = Run(events).view().history()
    assert "starts empty" in stream.simulate(history).basis
    assert "has 6 results, from 2023-02-01" in stream.simulate(history, start="2023-01-01").basis


def test_every_real_season_is_found_from_its_dates(shared):
    for league in (shared / "data/leagues").iterdir():
        (history,) = load(sorted(league.glob("*.csv")), warn=print)
        for until in parse_times(
            f"{y}-{day}" for y in range(2006, 2019) for day in ("01-05", "07-01")
        ):
            plan = league_plan(history, until=until)
            sources = np.concatenate([plan.played, plan.fixtures])["source"]
            assert len(sources) == (history.matches["source"] == sources[0]).sum()
            assert len(set(sources)) == 1


def test_a_round_robin_is_completed():
    plan = league_plan(Run(round_robin("a", "ABCD", AUTUMN)[:5]).view().history(), meetings=2)
    listed = np.concatenate([plan.played, plan.fixtures])[["home", "away"]].tolist()
    assert sorted(listed) == list(permutations(range(4), 2))


def test_progress_is_reported_and_can_stop_it():
    history, seen = season(60), []
    stream.simulate(history, meetings=2, progress=lambda *counts: seen.append(counts))
    assert len(seen) > 1 and seen[-1] == (10_000, 10_000)
    with pytest.raises(ZeroDivisionError):
        stream.simulate(history, meetings=2, runs=10_000_000, progress=lambda *_: 1 / 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no fixtures left"),
        ({"meetings": 2, "runs": 0}, "`runs` must be"),
        ({"meetings": 2, "seed": -1}, "`seed` must be"),
        ({"meetings": 100, "runs": 10_000_000}, "This league allows"),
        ({"meetings": 2, "competition": "Cup"}, "no competition"),
    ],
)
def test_what_cannot_be_simulated_is_refused(options, message):
    with pytest.raises(RatingsError, match=message):
        stream.simulate(season(60), **options)


def test_the_command_says_what_it_used(results, command):
    done = command("simulate", results, "--points", "2,1,0", "--adjust", "Ash=-4.5")
    assert "4 results, from 2024-01-01 to 2024-01-04" in done.stderr
    assert done.stdout.splitlines()[-1].split()[:3] == ["Ash", "3", "-0.5"]
