"""Made-up rows in the layouts of public files that were once misread or refused."""

import json

import pytest

import stream
from stream import RatingsError
from tests.support.reading import described

SETS_PLAYED = "player_a,player_b,score,player_a_winner,player_b_winner,player_a_sets,player_b_sets"


def table(header, rows):
    return "\n".join([header, *rows.split("|")]).encode()


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        (
            "fighter_1,fighter_2,result,method,round,time,date",
            "A,B,win,SUB,1,12:13,1994-03-11|A,C,win,SUB,1,9:51,1994-03-11",
            "1994-03-11 A > B neutral|1994-03-11 A > C neutral",
        ),
        (
            "date,home,away,score,time",
            "2025-03-01,A,B,1-0,3:12|2025-03-01,A,C,1-0,6:05|2025-03-01,A,D,1-0,2:47",
            "2025-03-01 A 1-0 B|2025-03-01 A 1-0 C|2025-03-01 A 1-0 D",
        ),
        (
            "team1,team2,date,timestamp,score",
            "A,B,2021-05-28,1622228400000,1-2|A,C,2021-05-28,1622225100000,2-0",
            "2021-05-28 A 2-0 C|2021-05-28 A 1-2 B",
        ),
        (
            "team1,team2,date,timestamp,score",
            "A,B,2021-05-28,1722228400,1-2|A,C,2021-05-28,1722225100,2-0",
            "2021-05-28 A 1-2 B|2021-05-28 A 2-0 C",
        ),
        (
            "spieler1,spieler2,satz1,satz2,tiebreak",
            "A,B,4:3,4:3,|A,C,4:0,3:4,5:7",
            "A > B neutral|A < C neutral",
        ),
        (
            "red_1,red_2,yellow_1,yellow_2,red_score,yellow_score",
            "a,b,c,d,7,10",
            "2 a+b, 1 c+d",
        ),
        (
            "Local,Goles Local,Goles Visita,Visita,Jugado",
            "A,0,0,B,False|A,2,0,C,True",
            "A v B|A 2-0 C",
        ),
        ("equipaA,equipaB,golosA,golosB,penaltisA,penaltisB", "X,Y,1,1,3,4", "X 1-1 Y pens:away"),
        ("team_name,opponent,rounds_for,rounds_against", "A,B,10,13", "A 10-13 B neutral"),
        ("home,away,score,strStatus", "A,B,4-3,AOT|A,C,3-3,OT", "A 4-3 B|A v C"),
        ("home,away,score,status", "A,B,4-1,FT|A,C,4-3,OT", "A 4-1 B|A 4-3 C"),
        ("status,home,away,hs,as", "CONCLUDED,A,B,23,61|CANCELLED,A,C,,", "A 23-61 B"),
        ("home,away,score,phase", "A,B,2-1,Finished|A,C,0-0,Scheduled", "A 2-1 B|A v C"),
        ("home,away,score,phase", "A,B,2-1,Regular|A,C,0-0,Pre", "A 2-1 B|A 0-0 C"),
    ],
)
def test_a_public_layout_reads_with_no_options(header, rows, expected):
    assert described(table(header, rows)) == expected.split("|")


def test_numbers_that_leave_most_winners_level_are_not_taken_for_scores():
    file = table(SETS_PLAYED, "|".join(f'A,{b},"6-1, 6-3",True,False,2,2' for b in "BCDE"))
    with pytest.raises(RatingsError, match='though "player_a_sets" makes them level'):
        described(file)
    assert described(file, columns={"home_score": "", "away_score": ""})[0] == "A > B neutral"
    kept = {"home_score": "player_a_sets", "away_score": "player_b_sets"}
    assert described(file, columns=kept)[0] == "A 2-2 B pens:home neutral"


def test_a_first_team_that_never_loses_is_the_winner_and_not_the_host():
    file = table("team_a,team_b,score_a,score_b", "|".join(f"T{n},T{n + 1},3,1" for n in range(15)))
    warnings = []
    assert stream.load(file, warn=warnings.append)[0].matches["neutral"].all()
    assert "never loses" in warnings[0]
    assert described(file, columns={"home": "team_a"})[0] == "T0 3-1 T1"
    assert described(file + b"\nT0,T9,0,3")[0] == "T0 3-1 T1"


def test_a_clubs_own_list_is_refused_with_advice_that_reads_it():
    file = table(
        "data,adversario,mando,gols_pro,gols_contra,resultado", "2026-01-15,B,Fora,0,3,Derrota"
    )
    with pytest.raises(RatingsError, match=r'opponent in "adversario".*\[constants\]'):
        described(file)
    assert described(file, layout={"constants": {"team": "A"}}) == ["2026-01-15 B 3-0 A"]


def test_scores_under_an_unknown_title_are_pointed_out_and_not_assumed():
    with pytest.raises(RatingsError, match='"score": "Tip"}` if that holds the results'):
        described(table("home,away,Tip", "A,B,3 - 1"))


def test_a_bracket_filled_with_0_0_is_still_to_be_played():
    header, rows = "player1,player2,winner,score1,score2", [f"A,B{n},,0,0" for n in range(8)]
    assert described(table(header, "|".join(rows)))[0] == "A v B0 neutral"
    assert described(table(header, "|".join([*rows, "A,C,A,6,2"])))[0] == "A v B0 neutral"
    for sign_of_draws in ("A,C,,1,1", "A,C,A,1,0"):
        assert described(table(header, "|".join([*rows, sign_of_draws])))[0] == "A 0-0 B0 neutral"


def test_dates_with_no_year_are_refused_with_advice_that_reads_the_file():
    file = table("fecha,local,visitante,resultado", "21-nov,A,B,1-0|22-nov,A,C,0-2")
    with pytest.raises(RatingsError, match=r'(?s)has no year.*"played_at": ""'):
        described(file)
    assert described(file, columns={"played_at": ""}) == ["A 1-0 B", "A 0-2 C"]


def test_challonge_goes_by_the_winner_where_it_has_no_one_score():
    usual = {"player1_id": 11, "player2_id": 12, "state": "complete", "winner_id": 11}
    scores = ("3-1", "1-3,3-0,3-2", "0-0", "0--1")
    matches = [{"match": usual | {"id": n, "scores_csv": s}} for n, s in enumerate(scores)]
    expected = ["11 3-1 12 neutral", "11 > 12 neutral", "11 > 12 neutral"]
    assert described(json.dumps(matches).encode()) == expected


def test_anonymous_is_not_a_player():
    game = '[Event "E"]\n[White "A"]\n[Black "{}"]\n[Result "1-0"]\n\n1-0\n\n'
    assert described((game.format("Anonymous") + game.format("B")).encode()) == ["A > B"]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_exported_table_of_sides_gives_the_same_ratings(tmp_path, suffix):
    pairs = [
        {"players": ["=Ana", "Ben"], "score": 11, "shares": [1, 0.5]},
        {"players": ["Cleo", "Dev, Jr"], "score": 7},
    ]
    race = [{"players": [n], "place": p} for n, p in (("Cleo", 1), ("Ben", 2), ("=Ana", 2))]
    single = {"home": "=Ana", "away": "1860", "home_score": 1, "away_score": 1, "neutral": True}
    single |= {"shootout": "away", "season": "2026", "stats": {"home_shots": 4, "away_shots": 2}}
    to_come = [{"players": ["Ben", "Cleo"]}, {"players": ["1860"]}]
    events = "\n".join(
        json.dumps({"type": "result", "played_at": "2026-09-14"} | event)
        for event in (
            {"match_id": "z", "sides": pairs},
            {"match_id": "7", "sides": race, "weight": 2},
            {"match_id": "a", "played_at": "2026-09-15T10:00:00Z", **single},
            {"match_id": "f", "played_at": "2026-09-21", "type": "fixture", "sides": to_come},
        )
    ).encode()
    log, out = tmp_path / "log.db", tmp_path / f"matches.{suffix}"
    stream.publish(events, log)
    stream.export(out, log)
    assert stream.replay(out).equals(stream.replay(events))
    assert len(stream.load(out)[0].fixtures) == 1
