import io
import json
import sys

import pytest

import stream
from stream.cli.main import main
from tests.support.publishing import csv


@pytest.fixture
def ratings(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("stream.cli.main.gc.freeze", lambda: None)
    monkeypatch.setattr("stream.cli.main.gc.set_threshold", lambda _: None)
    monkeypatch.setattr("stream.cli.main.limit_library_threads", lambda: None)
    rows = ["2025-03-01,Győr,Pinewick,2-0,Ana", "2025-03-08,Győr,Elmford,1-1 (3-4 pens),Ben"]
    (tmp_path / "cup.csv").write_bytes(csv(*rows, header="Date,Host,Guest,FT,Referee"))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ratings", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_inspect_shows_the_columns_the_first_matches_and_the_counts(ratings):
    status, out, err = ratings("inspect", "cup.csv")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert (status, err) == (0, "")
    assert {"home Host", "Unused: Referee", "line 3 2025-03-08 Győr Elmford 1-1 draw away"} < {
        *lines
    }
    assert lines[-1] == "results: 2, teams: 3, draws: 1, shootouts: 1"
    assert json.loads(ratings("inspect", "cup.csv", "--format", "json")[1])[0]["results"] == 2
    assert ratings("inspect", "cup.csv", "--column", "score=Referee")[0] == 1


def test_other_commands_say_how_they_read_and_which_starting_ratings_are_unused(ratings, tmp_path):
    (tmp_path / "start.toml").write_text("[elo.initial_ratings]\nElmfrod = 1600\nPinewick = 1400")
    _, _, err = ratings("replay", "cup.csv", "--model", "elo", "--settings", "start.toml")
    assert err.splitlines() == [
        "Read 2 results from cup.csv (played_at=Date, home=Host, away=Guest, score=FT; "
        "unused: Referee).",
        'warning: elo.initial_ratings: There is no team "Elmfrod". Did you mean "Elmford"?',
    ]


def test_a_name_that_the_console_cannot_show_is_escaped(ratings, monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert ratings("replay", "cup.csv", "--model", "elo")[0] == 0
    console.flush()
    assert b"Gy\\u0151r" in console.buffer.getvalue()


def test_every_function_warns_of_a_starting_rating_that_names_no_team(tmp_path):
    file, log = b"date,home,away,score\n2025-03-01,Elmford,Pinewick,2-0", tmp_path / "log.db"
    settings = {"elo": {"initial_ratings": {"Elmfrod": 1600, "Pinewick": 1400}}}
    for function, arguments in (
        (stream.backtest, [file]),
        (stream.explain, [file, "Elmford"]),
        (stream.predict, [file, "Elmford", "Pinewick"]),
        (stream.publish, [file, log]),
        (stream.settings, [log]),
    ):
        warnings = []
        function(*arguments, model="elo", settings=settings, warn=warnings.append)
        assert warnings == [
            'elo.initial_ratings: There is no team "Elmfrod". Did you mean "Elmford"?'
        ]
