"""The commands on a ladder of doubles, and on feeds that spell their teams differently."""

import warnings
from itertools import permutations

import pytest
from typer.testing import CliRunner

import stream
from stream.cli.main import build_app
from tests.support.events import alias, contest, result

LADDER = [contest("1", "AB", "CD"), contest("2", "AC", "BD"), result("3", "A", "B")]


def run(*arguments):
    done = CliRunner().invoke(build_app(), list(map(str, arguments)))
    assert done.exit_code == 0, done.output
    return done


@pytest.fixture
def path(tmp_path):
    return tmp_path / "club.db"


def test_a_ladder_of_doubles_shows_models_of_singles_only_when_asked(path):
    stream.publish(LADDER, path)
    for source in (["--log", path], [path]):
        assert "skill" in (shown := run("replay", *source).stdout) and "kalman" not in shown
        assert "kalman" in run("replay", *source, "--model", "skill", "--model", "kalman").stdout
        assert "kalman" in run("replay", *source, "--format", "csv").stdout


def test_a_side_can_be_written_as_on_the_sheet(path):
    stream.publish(LADDER, path)
    wanted = run("predict", path, "--side", "A,B", "--side", "C,D").stdout
    assert run("predict", path, "--home", "A & B", "--away", "C and D").stdout == wanted
    assert run("predict", path, "--side", "A / B", "--side", "C+D").stdout == wanted


def test_a_log_that_counts_matches_twice_says_so_until_it_has_the_alias(path):
    events = []
    for source, own in (("press", "Wolves"), ("office", "Wanderers")):
        for day, pair in enumerate(permutations([own, "Ash", "Birch"], 2), 1):
            events.append(result(f"{source}{day}", *pair, day, 0, day=day * 3, source=source))
    stream.publish(events, path)
    assert '"Wanderers" and "Wolves"' in run("replay", "--log", path).stderr
    assert "count twice" in run("explain", "--log", path, "--team", "Ash").stderr
    assert run("sources", "--log", path).stderr == ""
    stream.publish(alias("Wanderers", "Wolves"), path)
    with warnings.catch_warnings(action="error"):
        assert stream.replay(path, model="elo")["played"].to_list() == [4, 4, 4]


def test_a_valuation_warns_of_a_starting_rating_that_names_no_team():
    games = [
        result(str(day), "Ash", "Birch", day=day, source=f"s{day % 2}") for day in range(1, 11)
    ]
    with pytest.warns(stream.RatingsWarning, match='Did you mean "Ash"'):
        stream.value(games, by="source", settings={"elo": {"initial_ratings": {"Ahs": 1600}}})
