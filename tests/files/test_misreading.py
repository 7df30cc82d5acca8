"""Readings are weighed by their values, and checked against the rest of the file."""

import io
from datetime import date, time

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import stream
from stream import RatingsError
from tests.support.publishing import HEADER, csv, warnings_of
from tests.support.reading import described

GOALS_AND_POINTS = "home,away,home_goals,away_goals,home_points,away_points"
LOG = "date,team,opponent,result"


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        (f"{GOALS_AND_POINTS},winner", "A,B,1,2,19,8,A|A,C,3,0,9,11,C", "A 19-8 B|A 9-11 C"),
        (f"{GOALS_AND_POINTS},margin", "A,B,2,1,19,8,11|A,C,3,0,19,11,8", "A 19-8 B|A 19-11 C"),
        (GOALS_AND_POINTS, "A,B,2,1,3,0|A,C,4,4,1,1", "A 2-1 B|A 4-4 C"),
        ("home,away,home_points,away_points,home_sets,away_sets", "A,B,99,101,3,2", "A 3-2 B"),
        ("home,away,home_id,away_id,score", "A,B,7,8,1-0", "A 1-0 B"),
        ("away,home,score,winner", "B,A,1-3,A", "A 3-1 B"),
        ("home,away,score", "A,B,2-1|A,C,15:30", "A 2-1 B|A v C"),
        ("home,away,score,shootout", "A,B,1-1,TRUE", "A 1-1 B"),
        ("home,away,score", "A,B,1-1 (3-4)|A,C,1-1 (1-0)", "A 1-1 B pens:away|A 1-1 C"),
        ("home,away,hg,ag,home_penalties,away_penalties", "A,B,21,7,8,5", "A 21-7 B"),
        ("home,away,hg,ag,home_et,away_et", "A,B,1,1,0,1|A,C,2,0,0,0", "A 1-2 B|A 2-0 C"),
        ("home,away,score,state", "A,B,2-1,Texas", "A 2-1 B"),
        ("home,away,score,played", "A,B,2-1,yes|A,C,0-0,no", "A 2-1 B|A v C"),
        ("home,away,score,forfeit", "A,B,2-1,|A,C,3-0,yes", "A 2-1 B"),
        ("home,away,score,venue", "A,B,2-1,Away|A,C,3-0,Neutral", "A 2-1 B|A 3-0 C neutral"),
        ("team1,team2,score,home", "A,B,2-1,B|A,C,3-0,A", "B 1-2 A|A 3-0 C"),
        ("team,opponent,result", "B,A,L 3-1|B,C,W 2-0", "A 3-1 B neutral|B 2-0 C neutral"),
        ("winner,loser,neutral", "B,A,false", "A < B neutral"),
        ("Domicile,Extérieur,Buts domicile,Buts extérieur", "A,B,2,1", "A 2-1 B"),
        ("Squadra casa,Squadra ospite,Risultato", "A,B,2-1", "A 2-1 B"),
        ("Thuis,Uit,Uitslag", "A,B,2-1", "A 2-1 B"),
        ("Spieler 1,Spieler 2,Sieger", "A,B,B|A,C,Unentschieden", "A < B neutral|A = C neutral"),
        ("round,winner,loser", "F,A,C|SF,C,D|SF,A,B", "A > B neutral|C > D neutral|A > C neutral"),
    ],
)
def test_the_values_settle_the_reading(header, rows, expected):
    assert described(csv(*rows.split("|"), header=header)) == expected.split("|")


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        (GOALS_AND_POINTS, "A,B,2,1,9,14", '"home_goals".* or .*"home_points"'),
        (
            "home_team,away_team,home_player,away_player,score",
            "A,B,X,Y,1-0|A,B,Z,W,1-0",
            "home_player",
        ),
        ("away,home,score", "B,A,1-3", "reversed_score"),
        ("home,away,score,status", "A,B,2-1,under review", "not a known status"),
        ("home,away,result", "A,B,0|A,C,1|B,C,2", "values.outcome"),
        ("home,away,result", "A,B,W|C,A,W|A,D,L", "may be the result for one team"),
        ("home,away,winner,ftr", "X,Y,X,A", "different winners"),
        ("home,away,score,Home helper or partner", "A,B,1-0,C", "more players"),
        (
            LOG,
            "2024-05-04,A,B,W|2024-05-04,B,A,L|2024-05-05,A,B,W|2024-05-05,B,A,W",
            "line 5.*line 4",
        ),
        (
            f"{LOG},venue",
            "2024-05-04,A,Spurs,W,H|2024-05-04,Tottenham,A,L,A",
            '"Spurs".*"Tottenham"',
        ),
    ],
)
def test_a_reading_in_doubt_is_refused_with_the_choices(header, rows, message):
    with pytest.raises(RatingsError, match=message):
        stream.load(csv(*rows.split("|"), header=header))


def test_many_rows_that_fail_alike_put_the_reading_in_doubt():
    rows = [f"A,B{at},{at % 3},1" for at in range(30)]
    with pytest.raises(RatingsError, match="probably being misread") as refusal:
        stream.load(csv(*rows, header="winner,loser,wpts,lpts"))
    assert "skip_invalid" not in str(refusal.value)
    assert '`columns={"home_score": "", "away_score": ""}`' in str(refusal.value)


@pytest.mark.parametrize(
    ("column", "cell"),
    [("Decided on penalties", "yes"), ("Type", "walkover"), ("Notes", "B won on penalties")],
)
def test_a_column_that_may_matter_is_named(column, cell):
    assert f'"{column}"' in warnings_of(
        csv(f"2024-05-04,A,B,1,1,{cell}", header=f"{HEADER},{column}")
    )


def test_a_match_in_play_is_a_fixture():
    file = csv("2024-05-04,A,B,1,0,2nd Half", "2024-05-04,C,D,1,0,FT", header=f"{HEADER},status")
    assert described(file) == ["2024-05-04 A v B", "2024-05-04 C 1-0 D"]
    assert "did not rate 1 row still in play" in warnings_of(file)


def test_two_teams_logs_in_two_files_share_their_match():
    logs = [csv(f"2024-05-04,{row}", header=LOG) for row in ("A,B,W", "B,A,L")]
    assert len(stream.load(logs, warn=lambda _: None)[0].matches) == 1


def test_a_ladder_where_each_game_is_entered_once_keeps_them_all():
    rows = ["A,B,W", "B,A,L", "A,C,W", "C,D,W", "A,D,L", "B,C,W"]
    file = csv(*(f"2024-05-04,{row}" for row in rows), header="date,player,opponent,result")
    assert len(described(file)) == 6
    assert "mirrored" in warnings_of(file)
    assert len(described(file, layout={"mirrored": True})) == 5


def test_a_file_that_lists_every_match_both_ways_round_counts_each_once():
    rows = [f"2024-05-{day},{pair}" for pair in ("A,B,1", "B,A,0") for day in range(10, 30)]
    assert len(described(csv(*rows, header="date,player1,player2,result"))) == 20


def test_a_row_that_repeats_another_to_the_minute_gets_a_warning():
    rows = ["2024-05-04T15:00,A,B,1,0", "2024-05-04T16:00,A,B,1,0", "2024-05-04T15:00,A,B,1,0"]
    assert "line 4 repeats line 2" in warnings_of(csv(*rows))
    assert warnings_of(csv(*["2024-05-04,A,B,1,0"] * 2)) == ""


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int16, np.uint16, np.uint64])
def test_scores_of_any_width(kind):
    frame = pd.DataFrame({"home": ["A"], "away": ["B"], "hg": kind([2]), "ag": kind([3])})
    assert described(frame) == described(pl.DataFrame({c: frame[c].tolist() for c in frame}))
    assert described(frame) == ["A 2-3 B"]


def test_an_error_in_a_workbook_is_named():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["home", "away", "score"])
        sheet.write_row(1, 0, ["A", "B"])
        sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")
    with pytest.raises(RatingsError, match=r'row 2: score is "#DIV/0!"'):
        stream.load(file.getvalue())


@pytest.mark.parametrize(
    ("row", "message"),
    [("2024-05-04,A\0,B,1,0", "NUL"), ('2024-05-04,"A" x,B,1,0', "quotation mark is out of place")],
)
def test_damaged_text_is_named_with_its_line(row, message):
    with pytest.raises(RatingsError, match=f"line 302.*{message}"):
        stream.load(csv(*["2024-05-04,A,B,1,0"] * 300, row))


def test_our_own_fair_odds_are_not_a_bookmakers():
    header = f"{HEADER},odds_home,odds_draw,odds_away"
    assert stream.load(csv("2024-05-04,A,B,1,0,2,4,4", header=header))[0].odds is not None
    assert (
        stream.load(csv("2024-05-04,A,B,1,0,2,4,4,.5", header=f"{header},p_home"))[0].odds is None
    )


@pytest.mark.parametrize(
    ("game", "message"),
    [('[Result "1-0"]\n\n1. e4 0-1', "moves end in 0-1"), ("\n1. e4 {oops 1-0", "never closed")],
)
def test_a_damaged_game_of_chess_is_refused(game, message):
    tags = '[Event "E"]\n[White "A"]\n[Black "B"]\n'
    with pytest.raises(RatingsError, match=f"line 1: .*{message}"):
        stream.load(f"{tags}{game}\n\n{tags}\n1-0\n".encode())


def test_pgn_tags_may_share_or_span_lines_and_comments_hide_markers():
    file = b'[White "A"][Black\n"B \\\\"]\n1. e4 ; 1-0 [White "X"]\n{0-1} (1. d4) 1/2-1/2\n'
    assert described(file) == ["A = B \\"]


def test_a_double_header_pairs_up_whichever_order_each_log_has():
    rows = [f"2024-05-04,{row}" for row in ("A,B,W", "A,B,L", "B,A,W", "B,A,L")]
    assert len(described(csv(*rows, header=LOG))) == 2


def test_a_long_run_of_goalless_draws_at_the_end_is_still_to_be_played():
    rows = ["2024-05-01,A,B,1,0", *(f"2024-05-{day},A,C,0,0" for day in range(10, 20))]
    assert described(csv(*rows))[-1] == "2024-05-19 A v C"
    assert described(csv(*rows[:4]))[-1] == "2024-05-12 A 0-0 C"


def test_a_workbooks_time_of_day_is_added_to_its_date():
    frame = pl.DataFrame(
        {"date": [date(2024, 5, 4)], "time": [time(15, 30)], "winner": "A", "loser": "B"}
    )
    frame.write_excel(file := io.BytesIO())
    assert described(file.getvalue()) == ["2024-05-04T15:30 A > B neutral"]
