import numpy as np
import pytest

import stream
from stream import RatingsError
from stream.columns.matches import AWAY, DRAW, HOME
from tests.support.publishing import HEADER, csv, elo, listed, warnings_of

A_BEATS_B = {"A": 1510, "B": 1490}


def history(file, **reading):
    [only] = stream.load(file, **reading)
    return only


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Home Team,Away Team,Home Goals,Away Goals", "A,B,2,1"),
        ("HomeTeam,AwayTeam,FTHG,FTAG,FTR", "B,A,0,1,A"),
        ("HomeTeam,AwayTeam,FTR", "A,B,H"),
        ("Home,Away,HS,AS", "A,B,2,1"),
        ("Home Team,Home,Away,Away Team", "A,2,1,B"),
        ("Visitor/Neutral,PTS,Home/Neutral,PTS", "A,101,B,99"),
        ("Home,Score,Score,Away", "A,2,1,B"),
        ("Team 1,FT,Team 2", "A,2–1,B"),
        ("team_a,team_b,score_a,score_b", "A,B,2,1"),
        ("home,away,result", "A,B,2 : 1"),
        ("home,away,result", "B,A,away win"),
        ("home,away,result", "B,A,2"),
        ("home,away,home_score,away_score,result", "A,B,7,0,7"),
        ("home,away,winner", "B,A,A"),
        ("home,away,home_win", "B,A,0"),
        ("player1,player2,winner", "B,A,player2"),
        ("player,opponent,result", "B,A,L"),
        ("white,black,result", "B,A,0-1"),
        ("white,black,score", "A,B,1"),
        ("white,black,white_score,black_score", "B,A,0,1"),
        ("white,black,winner", "B,A,black"),
        ("model_a,model_b,winner", "B,A,model_b"),
        ("model_a,model_b,winner_model_a,winner_model_b,winner_tie", "B,A,0,1,0"),
        ("left,right,winner", "A,B,left"),
        ("loser,winner", "B,A"),
        ("winner_name,loser_name,score", "A,B,6-4 7-5"),
        ("Winner/tie,Loser/tie,PtsW,PtsL", "A,B,20,3"),
    ],
)
def test_the_usual_headers_need_no_options(header, row):
    assert elo(csv(row, header=header)) == A_BEATS_B


@pytest.mark.parametrize(
    "draw", ["draw", "D", "X", "tie", "tie (bothbad)", "1/2-1/2", "½-½", "0.5"]
)
def test_the_usual_ways_to_write_a_draw(draw):
    assert history(csv(f"A,B,{draw}", header="home,away,result")).matches["outcome"] == [DRAW]


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        ("2-1 (1-0)", (2, 1, -1)),
        ("3:2 aet", (3, 2, -1)),
        ("1-1 (3-4 pens)", (1, 1, AWAY)),
        ("(5) 0–0 (4)", (0, 0, HOME)),
    ],
)
def test_the_usual_ways_to_write_a_score(score, expected):
    [match] = history(csv(f"A,B,{score}", header="home,away,score")).matches
    assert match[["home_score", "away_score", "shootout"]].item() == expected


def test_a_chess_result_is_an_outcome_and_an_unfinished_game_is_skipped():
    file = csv("A,B,1-0", "B,A,*", header="white,black,result")
    assert listed(file) == [("1970-01-01", "A", "B", -1, -1, HOME)]
    assert "skipped 1 row unfinished" in warnings_of(file)


def test_winners_are_not_always_at_home():
    matches = history(csv("A,B,3,1", "B,A,2,0", header="winner,loser,wscore,lscore")).matches
    assert matches["neutral"].all()
    assert matches[["home_score", "away_score"]].tolist() == [(3, 1), (0, 2)]


def test_the_named_winner_of_a_level_match_won_its_shootout():
    [match] = history(csv("2024-05-04,A,B,1,1,B", header=f"{HEADER},winner")).matches
    assert (match["outcome"], match["shootout"]) == (DRAW, AWAY)


def test_a_file_with_a_row_for_each_side_counts_each_match_once():
    file = csv("2024-05-04,A,B,W", "2024-05-04,B,A,L", header="date,team,opponent,result")
    assert elo(file) == A_BEATS_B


def test_every_optional_column_is_read():
    header = f"{HEADER},neutral,playoff,league,season,weight,shootout,HS,AST,B365H,B365D,B365A"
    rows = ["2024-05-05,A,B,1,1,TRUE,1,Cup,2024,0.5,B,9,2,2.5,3,3.1", "2024-05-04,B,A,0,1"]
    read = history(csv(*rows, header=header))
    match = read.matches[1]
    assert match[["neutral", "knockout", "weight", "shootout"]].item() == (True, True, 0.5, AWAY)
    assert (match["home_shots"], match["away_shots_on_target"]) == (9, 2)
    assert [read.labels[match[label]] for label in ("competition", "season")] == ["Cup", "2024"]
    np.testing.assert_equal(read.odds, [[np.nan] * 3, [2.5, 3, 3.1]])


def test_columns_can_be_mapped_and_ignored():
    file = csv("A,B,2,1,155", header="Red,Blue,R,B,Weight")
    with pytest.raises(RatingsError, match=r'"Red", "Blue", "R".*columns='):
        stream.load(file, warn=lambda _: None)
    columns = {"home": "red", "away": "Blue"}
    with pytest.raises(RatingsError, match="the scores or the winner"):
        stream.load(file, columns=columns, warn=lambda _: None)
    columns |= {"home_score": "R", "away_score": "B"}
    assert '"weight": "Weight"' in warnings_of(file, columns=columns)
    assert elo(file, columns=columns | {"weight": ""}) == A_BEATS_B
    assert elo(file, columns={"winner": "Red", "loser": "Blue", "weight": ""}) == A_BEATS_B
    with pytest.raises(RatingsError, match='Did you mean "Blue"'):
        stream.load(file, columns={"away": "Bleu"})


def test_a_list_with_no_scores_is_fixtures():
    read = history(csv("2024-05-04,15:00,A,B,7", header="date,time,home,away,round"))
    assert (len(read.matches), read.fixture_ids) == (0, ["2024-05-04T15:00:00Z/A/B"])


def test_a_pool_column_splits_the_file():
    file = csv("x,2024-05-04,A,B,1,0", "y,2024-05-04,C,D,1,0", header=f"pool,{HEADER}")
    assert [(h.pool, h.teams) for h in stream.load(file)] == [("x", ["A", "B"]), ("y", ["C", "D"])]
    assert history(file, pool="y").teams == ["C", "D"]


@pytest.mark.parametrize(
    "name", ["NA", "null", "1860", "007", "=1+1", "<b>x</b>", "a/b", "#1", "-"]
)
def test_any_text_is_an_ordinary_name(name):
    assert elo(csv(f"{name},B", header="winner,loser")) == {name: 1510, "B": 1490}


def test_a_rare_name_near_a_common_one_gets_a_warning():
    rows = [f"2024-05-{day:02},Uruguay,Paraguay,1,0" for day in range(1, 21)]
    assert warnings_of(csv(*rows)) == ""
    file = csv(*rows, "2024-06-01,Uruguray,Paraguay,1,0")
    assert "ratings alias Uruguray Uruguay" in warnings_of(file)
    assert len(elo(file)) == 3


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Challenger,Defender,Winner", "B,A,A"),
        ("Player A,Player B,Sets A,Sets B", "B,A,1,3"),
        ("Home,Away,Home Games,Away Games", "B,A,1,3"),
        ("Home,Away,Home Games,Away Games,FTHG,FTAG", "B,A,9,3,0,1"),
        ("Home,Away,Home Games,Away Games,Score", "B,A,9,3,0-1"),
    ],
)
def test_a_ladder_is_read_with_no_options(header, row):
    assert elo(csv(row, header=header)) == A_BEATS_B


def test_scores_may_all_be_written_with_the_winners_first():
    header, rows = "Player 1,Player 2,Winner,Score", ["A,B,A,3-0", "A,B,B,3-1", "A,C,C,3-2"]
    assert [row[3:5] for row in listed(csv(*rows, header=header))] == [(3, 0), (1, 3), (2, 3)]
    for slip in (rows[:2], [*rows, "B,C,C,0-3"]):
        with pytest.raises(RatingsError, match="contradicts"):
            listed(csv(*slip, header=header))


def test_a_walkover_is_skipped():
    file = csv("A,B,3-1", "A,C,w/o", header="Player 1,Player 2,Score")
    assert elo(file) == A_BEATS_B
    assert "skipped 1 row" in warnings_of(file)


def test_a_score_that_a_spreadsheet_made_a_date_is_explained():
    with pytest.raises(RatingsError, match=r"line 3.*formatted as text"):
        elo(csv("A,B,3-0", "A,C,03/01/2026", header="Player 1,Player 2,Score"))
