"""Small files with made-up rows, in layouts that are public or common."""

import csv
from collections import defaultdict
from pathlib import Path

import pytest

import stream
from stream import RatingsError
from tests.support.publishing import listed, warnings_of
from tests.support.reading import described

LAYOUTS = Path(__file__).with_name("samples") / "layouts"
TURNED = {"home": "away", "away": "home", "draw": "draw", None: None}
EXPECTED = defaultdict(list)
for _row in csv.DictReader((LAYOUTS / "expected.csv").read_text("utf-8").splitlines()):
    EXPECTED[_row["file"]] += [_row] if _row["home"] else []


@pytest.mark.parametrize("name", EXPECTED)
def test_each_sample_gives_its_results_with_no_options(name):
    [found] = stream.inspect(LAYOUTS / name, top=100)
    results = [match for match in found.matches if match.outcome]
    assert (len(results), found.bad_rows) == (len(EXPECTED[name]), 0)
    for match, row in zip(results, EXPECTED[name], strict=True):
        read = [match.home, match.away, match.home_score, match.away_score]
        read += [match.outcome, match.shootout]
        if match.neutral and match.home != row["home"]:
            read = [*read[1::-1], *read[3:1:-1], TURNED[read[4]], TURNED[read[5]]]
        scores = (
            [int(row[n]) for n in ("home_score", "away_score")] if row["home_score"] else read[2:4]
        )
        assert read == [row["home"], row["away"], *scores, row["outcome"], row["shootout"] or None]
        assert (match.played_at or "").startswith(row["played_at"])
        assert match.neutral == bool(row["neutral"])


def test_two_spellings_in_a_team_log_are_one_team():
    file = LAYOUTS / "team-log-two-spellings.csv"
    assert [row[1:3] for row in listed(file)] == [
        ("Oakham", "Pinewick"),
        ("Elmford United", "Oakham"),
    ]
    assert '"Elmford Utd" as "Elmford United"' in warnings_of(file)


def test_a_file_with_no_header_is_read_by_position_from_its_first_row():
    with pytest.raises(RatingsError, match=r"header is missing.*by position"):
        stream.load(LAYOUTS / "no-header.csv")
    rows = listed(LAYOUTS / "no-header.csv", columns={"date": 1, "home": 2, "away": 3, "result": 4})
    assert [(row[1], row[5]) for row in rows] == [("arlo", 0), ("brix", 2), ("cato", 1)]


def test_a_game_whose_date_is_unknown_is_left_out_of_dated_ones():
    assert len(listed(LAYOUTS / "unknown-date.pgn")) == 1
    assert "????.??.??" in warnings_of(LAYOUTS / "unknown-date.pgn")


PUBLIC = dict(
    case.split("\n", 1)
    for case in (LAYOUTS.with_name("public.txt")).read_text("utf-8").split("\n== ")[1:]
)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_layout_is_read_rightly_or_refused_with_its_cause(name):
    text, expected = PUBLIC[name].split("\n--\n")
    if expected.startswith("refused: "):
        with pytest.raises(RatingsError, match=expected.removeprefix("refused: ").strip()):
            described(text.encode())
    else:
        assert described(text.encode()) == expected.strip().split("\n")
