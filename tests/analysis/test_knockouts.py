import json
import tomllib
from collections import Counter
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.stats import skellam

import stream
from stream.analysis.simulation.brackets import slot_rows
from stream.analysis.simulation.tournament import check_tournament, tournament_plan
from stream.errors import RatingsError
from stream.library.sources import load
from stream.models.settings import ModelSelection
from tests.support.histories import played, season

EXAMPLES = Path(__file__).parents[2] / "examples" / "tournaments"
TEAMS = [f"team {n}" for n in range(12)]


def goes_through(history, team, other):
    forecast = stream.predict(history, team, other, neutral=True)
    if forecast.scorelines is None:
        return forecast.p_home + forecast.p_draw / 2
    goals = forecast.models[forecast.scorelines.model]
    extra_time = skellam(goals["home_goals"] / 3, goals["away_goals"] / 3)
    return forecast.p_home + forecast.p_draw * (extra_time.sf(0) + extra_time.pmf(0) / 2)


def exact_titles(history, slots):
    if len(slots) == 1:
        return {} if slots == ["-"] else {slots[0]: 1.0}
    halves = [
        exact_titles(history, half) for half in (slots[: len(slots) // 2], slots[len(slots) // 2 :])
    ]
    return {
        team: p
        * (sum(q * goes_through(history, team, o) for o, q in others.items()) if others else 1)
        for half, others in (halves, halves[::-1])
        for team, p in half.items()
    }


@pytest.mark.parametrize("scores", [True, False])
def test_a_knockout_agrees_with_the_exact_chances(scores):
    history, entered = season(400, scores=scores), [TEAMS[n] for n in (5, 9, 11, 2, 7, 8)]
    slots = [entered[0], "-", *entered[2:4], entered[1], "-", *entered[4:]]
    history = history.choosing(ModelSelection(("elo", "poisson")))  # Ties are then independent.
    titles = exact_titles(history, slots)
    finals = exact_titles(history, slots[:4]) | exact_titles(history, slots[4:])
    for team in stream.simulate(history, knockout=entered, runs=200_000).teams:
        assert abs(team.title - titles[team.team]) < 4 * team.title_stderr
        assert abs(team.stages["final"] - finals[team.team]) < 4 * team.stages_stderr["final"]


def test_standard_errors_match_the_spread_between_seeds():
    history = season(100)
    runs = [stream.simulate(history, knockout=TEAMS[::8], runs=500, seed=n) for n in range(150)]
    best = [simulation.teams[0] for simulation in runs]
    assert np.std([team.title for team in best]) == approx(best[0].title_stderr, rel=0.2)


def test_a_seeded_knockout_gives_the_best_team_the_bye():
    found = stream.simulate(season(400), knockout=["team 0", "team 5", "team 11"], seeded=True)
    assert [team.team for team in found.teams if team.stages["final"] == 1] == ["team 11"]


def title_of(team, history, **rules):
    found = stream.simulate(history, knockout=TEAMS[4:9:4], runs=100_000, **rules)
    return next(chances.title for chances in found.teams if chances.team == team)


@pytest.mark.parametrize("venues", ["HAH", "HHAAH", "HHAAHAH"])
def test_a_series_is_won_as_often_as_most_of_its_games_would_be(venues):
    history = season(400, scores=False).choosing(ModelSelection(("elo",)))
    home, away = (stream.predict(history, *TEAMS[4:9:4][::order]) for order in (1, -1))
    wins = {"H": home.p_home + home.p_draw / 2, "A": away.p_away + away.p_draw / 2}
    counts = reduce(np.convolve, ([1 - wins[venue], wins[venue]] for venue in venues))
    exact = counts[len(venues) // 2 + 1 :].sum()
    assert title_of("team 4", history, best_of=len(venues)) == approx(exact, abs=0.005)


@pytest.mark.parametrize("away_goals", [False, True])
def test_two_legs_go_by_aggregate_then_extra_time_in_the_second(away_goals):
    history = season(400).choosing(ModelSelection(("poisson",)))
    first, second = (stream.predict(history, *TEAMS[4:9:4][::order]) for order in (1, -1))
    goals = second.models["poisson"]
    extra_time = skellam(goals["away_goals"] / 3, goals["home_goals"] / 3)
    chances = np.multiply.outer(first.scorelines.grid, second.scorelines.grid)
    scored, conceded, conceded_away, scored_away = np.indices(chances.shape)
    lead = 100 * (scored + scored_away - conceded - conceded_away)
    lead += away_goals * (scored_away - conceded)
    exact = chances[lead > 0].sum()
    exact += chances[lead == 0].sum() * (extra_time.sf(0) + extra_time.pmf(0) / 2)
    assert title_of("team 4", history, legs=2, away_goals=away_goals) == approx(exact, abs=0.008)


@pytest.mark.parametrize(
    ("games", "rules", "least", "most"),
    [
        ([("A", "B", 0, 1), ("B", "A", 1, 3)], {"legs": 2}, 1, 1),
        ([("B", "A", 2, 1), ("A", "B", 1, 0)], {"legs": 2, "away_goals": True}, 1, 1),
        ([("B", "A", 1, 0), ("A", "B", 1, 0, {"shootout": "away"})], {"legs": 2}, 0, 0),
        ([("A", "B", 0, 1)], {"legs": 2}, 0.02, 0.4),
        ([("A", "B", 1, 0), ("B", "A", 0, 1)], {"best_of": 3}, 1, 1),
        ([("A", "B", 1, 0), ("B", "A", 0, 1)], {"best_of": 7}, 0.75, 0.99),
    ],
)
def test_games_of_a_tie_that_have_been_played_stand(games, rules, least, most):
    found = stream.simulate(played(*games), knockout=["A", "B"], start="2024-01-01", **rules)
    assert least <= next(team.title for team in found.teams if team.team == "A") <= most


def test_the_2026_world_cup_seats_its_thirds_by_fifas_table(shared):
    rules = check_tournament(tomllib.loads((EXAMPLES / "world-cup-2026.toml").read_text("utf-8")))
    names = [team for group in rules.groups.values() for team in group]
    plan = tournament_plan(replace(season(10, teams=48), teams=names), rules)
    places = [f"{place}{group}" for group in rules.groups for place in (1, 2, 3, 4)]
    found = {}
    for slots in slot_rows(plan, {})[0].reshape(-1, 16, 2).tolist():
        thirds = {places[a]: places[b][1] for a, b in slots if places[b][0] == "3"}
        found["".join(sorted(thirds.values()))] = thirds
    table = pl.read_csv(shared / "inputs/world-cup-2026-thirds.csv").rows(named=True)
    assert found == {row.pop("groups_through"): row for row in table}


def test_a_host_plays_at_home():
    history, bracket = season(600), ["team 5", "team 6"]

    def title(**rules):
        found = stream.simulate(history, tournament={"bracket": bracket, **rules}, runs=20_000)
        return next(team.title for team in found.teams if team.team == "team 6")

    assert title(hosts=["team 6"]) > title() + 0.03 > title(hosts=["team 5"]) + 0.06


GROUPS = {"A": TEAMS[0::3], "B": TEAMS[1::3], "C": TEAMS[2::3]}
WITH_THIRDS = ["1A", "3B/C", "2A", "2B", "1B", "3A/C", "1C", "2C"]
SEATED = {"groups": GROUPS, "bracket": WITH_THIRDS}


def test_the_best_thirds_fill_the_bracket():
    found = stream.simulate(season(400), tournament={"groups": GROUPS, "bracket": WITH_THIRDS})
    reached = sum((Counter(team.stages) for team in found.teams), Counter())
    assert reached == approx({"quarter-final": 8, "semi-final": 4, "final": 2})
    for team in found.teams:
        assert sum(team.places) == approx(1)
        assert sum(team.places[:2]) < team.stages["quarter-final"] < sum(team.places[:3]) + 1e-12


def test_results_since_the_start_stand():
    group = [("A", "B", 1, 0), ("C", "D", 1, 0)]
    history = played(*group, ("A", "D", 1, 1, {"shootout": "away"}))
    rules = {"groups": {"X": ["A", "B"], "Y": ["C", "D"]}, "bracket": ["1X", "2Y", "1Y", "2X"]}
    found = stream.simulate(history, tournament=rules, start="2024-01-01")
    finals = {team.team: team.stages["final"] for team in found.teams}
    assert (finals["A"], finals["D"], finals["B"] + finals["C"]) == (0, 1, approx(1))
    with pytest.raises(RatingsError, match='"D" beat "A", but'):
        rules["bracket"] = ["1X", "2X", "1Y", "2Y"]
        stream.simulate(history, tournament=rules, start="2024-01-01")


def test_the_example_world_cups_end_as_the_real_ones_did(shared):
    (history,) = load(shared / "data/internationals/results.csv", warn=print)
    file = EXAMPLES / "world-cup-2026.toml"
    final = stream.simulate(history, tournament=file, start="2026-06-11", runs=10).teams
    assert [team.team for team in final[:2]] == ["Spain", "Argentina"] and final[0].title == 1
    file, dates = EXAMPLES / "world-cup-2022.toml", {"start": "2022-11-20", "as_of": "2022-12-17"}
    final = stream.simulate(history, tournament=file, **dates).teams
    assert {team.team for team in final if team.title} == {"Argentina", "France"}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"bracket": ["team 1"]}, "at least two teams"),
        ({"bracket": ["team 1", "team 1"]}, '"team 1" is in the knockout 2 times'),
        ({"bracket": ["team 1", "taem 2"]}, 'Did you mean "team 2"'),
        ({"bracket": ["team 1", "-", "team 2"]}, "needs 2 or 4 slots"),
        ({"bracket": TEAMS * 100}, "can have 1,024 teams"),
        ({"brackets": TEAMS}, 'Did you mean "bracket"'),
        ({"bracket": TEAMS[:2], "hosts": ["team 3"]}, "is not in the knockout"),
        ({"bracket": [1, 2]}, r"bracket\[0\]"),
        ({"bracket": TEAMS[:4], "best_of": 4}, "must be odd"),
        ({"bracket": TEAMS[:4], "legs": [2, 2, 1]}, "has 2 rounds"),
        ({"bracket": TEAMS[:4], "legs": 2, "best_of": [1, 3]}, "not both"),
        ({**SEATED, "seating": {"against": ["1A"], "rows": []}}, "They are: 1A, 1B"),
        ({**SEATED, "seating": {"against": ["1A", "1B"], "rows": ["A C"]}}, 'seating "A C"'),
        ({"groups": GROUPS}, "need a bracket"),
        ({"groups": GROUPS | {"bracket": ["1A", "1B"]}}, "Move it above"),
        ({"groups": GROUPS, "bracket": ["1A", "5B"]}, "group B has 4 places"),
        ({"groups": GROUPS, "bracket": ["1A", "1D"]}, "Choose from: A, B, C"),
        ({"groups": GROUPS, "bracket": ["1A", "1A"]}, '"1A" twice'),
        ({"groups": GROUPS, "bracket": ["3A/B", "3A/B", "1A", "2B/C"]}, "has no slot"),
        ({"groups": GROUPS, "bracket": WITH_THIRDS, "tie_breaks": ["goal-diff"]}, "Did you mean"),
        ({"groups": GROUPS, "bracket": WITH_THIRDS, "points": [0, 1, 3]}, "do not rise"),
    ],
)
def test_an_impossible_tournament_is_named(rules, message):
    with pytest.raises(RatingsError, match=message):
        stream.simulate(season(100), tournament=rules)


def test_the_command_takes_names_or_a_file(results, command, tmp_path):
    found = command("simulate", results, "--knockout", 'Ash, "=Cedar",Birch', "--format", "json")
    answer = json.loads(found.stdout)
    assert answer["runs"] == 10_000 and sum(t["title"] for t in answer["teams"]) == approx(1)
    (path := tmp_path / "cup.toml").write_text(
        'bracket = ["1A", "Ash"]\ngroups.A = ["Birch", "=Cedar"]'
    )
    assert "wins group" in command("simulate", results, "--tournament", path).stdout
    assert "'=Cedar" in command("simulate", results, "--tournament", path, "--format", "csv").stdout
