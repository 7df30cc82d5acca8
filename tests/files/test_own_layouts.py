import json

import pytest

import stream
from stream import RatingsError
from tests.support.publishing import csv
from tests.support.reading import described

LAYOUT = """
rows = "data.days[*].ties"
time_zone = "Europe/Oslo"

[columns]
played_at = "slot.begins"
home = "sides[role=host].club.label"
away = "sides[-1].club.label"
home_score = { sum = ["periods[0][0]", "periods[1][0]"] }
away_score = { sum = ["periods[0][1]", "periods[1][1]"] }
status = "phase"

[values.status]
9 = "final"
"*" = "live"

[values.teams]
"Aaby" = "Åby"

[constants]
competition = "Cup"

[keep]
grade = ["senior"]
"""


def tie(home, phase=9, grade="senior"):
    sides = [{"role": "host", "club": {"label": home}}, {"role": "guest", "club": {"label": "B"}}]
    slot = {"begins": "2024-07-13 20:00"}
    return {
        "slot": slot,
        "sides": sides,
        "periods": [[1, 0], [2, 1]],
        "phase": phase,
        "grade": grade,
    }


def test_a_feed_that_we_do_not_know_is_read_through_a_layout(tmp_path):
    (layout := tmp_path / "feed.toml").write_text(LAYOUT, "utf-8")
    days = [{"ties": [tie("C", grade="junior"), tie("Aaby")]}, {"ties": [tie("D", phase=2)]}]
    feed = json.dumps({"data": {"days": days}}).encode()
    assert described(feed, layout=layout) == [
        "2024-07-13T18:00 Åby 3-1 B",
        "2024-07-13T18:00 D v B",
    ]
    [found] = stream.inspect(feed, layout=str(layout))
    assert (found.layout, found.matches[0].where) == ("feed", "item 2")
    assert found.columns["home"] == "sides[role=host].club.label"


def test_columns_by_position_patterns_and_a_team_that_no_column_names():
    layout = {
        "header": False,
        "columns": {"opponent": {"column": 1, "pattern": "(?:at|v) (.+)"}, "outcome": 2}
        | {"venue": {"column": 1, "pattern": "^(at|v) "}},
        "constants": {"team": "Oak"},
        "values": {"outcome": {"2": "win", "0": "loss"}},
    }
    assert described(b"at Pine,2\nv Elm,0\n", layout=layout) == ["Pine < Oak", "Oak < Elm"]


def test_a_column_option_overrides_a_built_in_layout():
    file = csv("OAK @ PIN,W,2025-10-21,101,x", header="MATCHUP,WL,GAME_DATE,PTS,GAME_ID")
    assert described(file) == ["2025-10-21 PIN < OAK"]
    assert described(file, layout="nba-stats", columns={"venue": ""})[0].endswith("PIN neutral")


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"colums": {}}, "unknown field `colums`"),
        ({"columns": {"hom": "x"}}, 'no field "hom". Did you mean "home"'),
        ({"columns": {"home": "Hots"}}, 'Did you mean "Host"'),
        ({"columns": {"home": {"column": "Host", "pattern": "("}}}, "cannot be applied"),
        ("lichass", 'Did you mean "lichess"'),
        ("missing.toml", "Cannot read the layout"),
    ],
)
def test_a_bad_layout_says_what_is_wrong(layout, message):
    with pytest.raises(RatingsError, match=message):
        stream.load(csv("A,B,1-0", header="Host,Guest,Score"), layout=layout)


def test_inspecting_gives_the_columns_and_counts_and_goes_past_bad_rows():
    rows = ["2024-05-04,A,B,1-1,Ana", "2024-05-05,A,A,1-0,Ana", "2024-05-06,B,C,,Ben"]
    [found] = stream.inspect(csv(*rows, header="Date,Host,Guest,FT,Referee"))
    assert found.columns == {"played_at": "Date", "home": "Host", "away": "Guest", "score": "FT"}
    assert (found.unused, found.results, found.fixtures, found.bad_rows) == (["Referee"], 1, 1, 1)
    assert "line 3" in found.warnings[0]


def test_other_jobs_report_the_reading_in_one_line():
    lines = []
    stream.load(csv("A,B,2-1,Barn", header="Host,Guest,FT,Venue"), report=lines.append)
    columns = "home=Host, away=Guest, score=FT; no dates, so in row order; unused: Venue"
    assert lines == [f"Read 1 result from upload ({columns})."]


def test_a_layout_in_another_encoding_is_refused_and_not_misread(tmp_path):
    (path := tmp_path / "club.toml").write_text('[constants]\nteam = "Öster"\n', "cp1252")
    with pytest.raises(RatingsError, match=r"the layout .*club\.toml\. Save it as UTF-8"):
        stream.load(csv("2024-01-01,Bo,2-1", header="date,opponent,score"), layout=path)
