import pytest

import stream
from tests.support.publishing import elo, listed, warnings_of


@pytest.mark.parametrize("name", ["clean", "two-digit-years", "spreadsheet", "newest-first"])
def test_the_samples_give_the_known_ratings(shared, name):
    expected = {"Côte Rovers": 1519.98368, "Åby": 1499.72030, "Brook Town": 1480.29602}
    assert elo(shared / "inputs" / f"{name}.csv") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("pattern", "matches", "teams", "neutral"),
    [
        ("internationals/results.csv", 49_520, 337, 13_156),
        ("leagues/*/*.csv", 25_564, 190, 0),
        ("nfl/nfl_games.csv", 16_810, 123, 92),
        ("openfootball/*.json", 380, 20, 0),
        ("openfootball/*.csv", 380, 20, 0),
        ("arena/*.jsonl", 2_136, 5, 2_136),
        ("arena/*.csv", 8_931, 59, 8_931),
        ("chess/*.pgn", 605, 110, 0),
    ],
)
def test_real_files_read_with_no_options_and_no_warnings(shared, pattern, matches, teams, neutral):
    warnings = []
    [history] = stream.load(shared.glob(f"data/{pattern}"), warn=warnings.append)
    found = len(history.matches), len(history.teams), history.matches["neutral"].sum()
    assert (found, warnings) == ((matches, teams, neutral), [])


def test_a_list_of_shootouts_adds_their_winners_and_no_matches(shared):
    files = [shared / "data/internationals" / name for name in ("shootouts.csv", "results.csv")]
    [history] = stream.load(files, warn=lambda _: None)
    assert (history.matches["shootout"] >= 0).sum() == 682
    assert listed(files) == listed(files[1])
    assert "no listed match were skipped: 1" in warnings_of(files)
