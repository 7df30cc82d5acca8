"""Files of doubles, board games and races."""

from pathlib import Path

import polars as pl
import pytest

import stream
from stream import RatingsError
from tests.support.publishing import csv
from tests.support.reading import described

SAMPLES = Path(__file__).with_name("samples") / "sides"
LONG = "game_id,player,place"
WIDE = "Player 1,Score 1,Player 2,Score 2,Player 3,Score 3"
DOUBLES = "Team 1 Player 1,Team 1 Player 2,Team 2 Player 1,Team 2 Player 2,Score"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("padel-four-columns", ["1 Ana+Ben, 2 Cleo+Dev"] * 3),
        ("padel", ["1 Ana+Ben, 2 Cleo+Dev", "1 Ana+Cleo, 2 Ben+Dev"]),
        ("doubles-slash", [*["1 Ana+Ben, 2 Cleo+Dev"] * 2, "2 Ana+Cleo, 1 Ben+Dev"]),
        ("boardgame-wide", ["3 Ana, 4 Ben, 1 Cleo, 2 Dev"] * 2),
        ("boardgame-long", ["1 Ana, 2 Ben, 3 Cleo, 4 Dev"]),
    ],
)
def test_each_sample_gives_its_sides_and_places(name, expected):
    assert [line[11:] for line in described(SAMPLES / f"{name}.csv")] == expected


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("Winner 1,Winner 2,Loser 1,Loser 2", "C,D,B,A", "2 A+B, 1 C+D"),
        ("Player,Partner,Opponent 1,Opponent 2,Result", "A,B,C,D,L", "2 A+B, 1 C+D"),
        (
            "red_defense,red_offense,blue_defense,blue_offense,red_score,blue_score",
            "A,B,C,D,10,4",
            "1 A+B, 2 C+D",
        ),
        (DOUBLES, "A,B,C,,2-1|A,,C,,0-2", "1 A+B, 2 C|A 0-2 C neutral"),
        (DOUBLES, "A,B,C,D,", "? A+B, ? C+D"),
        ("Winners,Losers", '"A, B, C","D, E"', "1 A+B+C, 2 D+E"),
        (
            "Team 1,Team 2,Winner",
            "A & B,C & D,B & A|A & C,B & D,B & D",
            "1 A+B, 2 C+D|2 A+C, 1 B+D",
        ),
        (WIDE, "A,5,B,7.5,C,7.5|A,1,,,C,2", "3 A, 1 B, 1 C|A 1-2 C neutral"),
        ("Player,Place,Player,Place,Player,Place", "A,2nd,B,DNF,C,1st", "2 A, 3 B, 1 C"),
        (f"{WIDE},Winner", "A,1,B,4,C,4,C", "3 A, 2 B, 1 C"),
        ("Team A,,Team B,,Score", "Al,Bo,Cy,Di,2-0", "1 Al+Bo, 2 Cy+Di"),
        ("Winner,Loser", "Al/Bo,Cy/Di|Al/Bo,Ed/Fi", "1 Al+Bo, 2 Cy+Di|1 Al+Bo, 2 Ed+Fi"),
        ("1st,2nd,3rd,4th", "C,A,B,", "2 A, 3 B, 1 C"),
        (LONG, "1,A,1|2,A,2|1,B,T2|2,B,1|1,C,T2|1,D,DNS", "1 A, 2 B, 2 C|A < B neutral"),
        ("match,team,player,result", "1,x,A,L|1,y,C,W|1,x,B,L", "2 A+B, 1 C"),
        ("race_id,team,driver,position", "1,x,A,1|1,y,C,2|1,x,B,3", "1 A, 3 B, 2 C"),
        ("game,player,winner", "1,A,|1,B,x|1,C,", "2 A, 1 B, 2 C"),
    ],
)
def test_the_usual_ways_to_write_sides(header, rows, expected):
    assert described(csv(*rows.split("|"), header=header)) == expected.split("|")


def test_lists_of_players_in_a_frame():
    frame = pl.DataFrame({"winners": [["A", "B"]], "losers": [["C", "D", "E"]]})
    assert described(frame) == ["1 A+B, 2 C+D+E"]


@pytest.mark.parametrize(
    "rows",
    [
        ["Bodø/Glimt,Brighton & Hove Albion", "Molde,Bodø/Glimt"],
        ["Trinidad and Tobago,Serbia and Montenegro", "Serbia,Montenegro"],
        ['"Wang, Hao","Wang, Yue"', '"Li, Hao","Li, Yue"'],
        ["lab/big-7b,firm/big-7b", "lab/small-1b,firm/small-1b"],
    ],
)
def test_a_name_with_a_slash_or_a_comma_stays_one_name(rows):
    [found] = stream.inspect(csv(*rows, header="winner,loser"))
    assert not any(match.sides for match in found.matches)


def test_a_layout_says_whether_names_are_joined():
    file = csv("A / B,C / D", header="winner,loser")
    assert described(file, layout={"joined_by": ""}) == ["A / B > C / D neutral"]
    assert described(file.replace(b" / ", b"*"), layout={"joined_by": "*"}) == ["1 A+B, 2 C+D"]


@pytest.mark.parametrize(
    ("header", "good", "bad", "reason"),
    [
        (DOUBLES, "A,B,C,D,2-1", "A,B,,,2-1", "line 3: .* a side has no players"),
        (DOUBLES, "A,B,C,D,2-1", "A,A,C,D,2-1", 'line 3: "A" is in a side twice'),
        (DOUBLES, "A,B,C,D,2-1", "A,B,A,D,2-1", 'line 3: "A" is on two sides'),
        (WIDE, "A,1,B,2,C,3", "A,1,B,,C,3", 'line 3: "B" has no score'),
        (WIDE, "A,1,B,2,C,3", "A,1,,2,C,3", "line 3: Side 2 has a result, but no players"),
        (LONG, "1,A,1|1,B,2", "2,A,1|2,B,|2,C,3", 'line 5: "B" has no place'),
        (LONG, "1,A,1|1,B,2", "2,A,1|2,B,soon", 'line 5: place is "soon"'),
        (WIDE, "A,1,B,2,C,3", "A,1.200,B,900,C,3", "line 3: .* between its thousands"),
        (LONG, "1,A,1|1,B,2", "2,A,1", "line 4: A match needs at least two sides"),
        (
            f"{LONG},score",
            "1,A,1,9|1,B,2,9",
            "2,A,1,5|2,B,2,9",
            "line 5: .* contradicts the scores",
        ),
    ],
)
def test_a_bad_match_is_refused_with_its_line_and_loses_no_other(header, good, bad, reason):
    file = csv(*f"{good}|{bad}".split("|"), header=header)
    with pytest.raises(RatingsError, match=reason):
        stream.load(file)
    assert described(file, skip_invalid=True) == described(csv(*good.split("|"), header=header))


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        (LONG, "1,A,1|1,B,1|1,C,2|1,D,2", 'every place is shared.*"side": "place"'),
        ("game,team,player,points", "1,x,A,3|1,x,B,5|1,y,C,1|1,y,D,2", "different scores"),
        (f"{WIDE},Player 4,Score 4", "A,9,B,9,C,5,D,5|A,9,C,9,B,1,D,1", "seem to be two sides"),
    ],
)
def test_sides_in_doubt_are_refused_with_the_choices(header, rows, message):
    with pytest.raises(RatingsError, match=message):
        stream.load(csv(*rows.split("|"), header=header))


def test_a_field_of_ten_thousand_is_read_and_a_larger_one_is_refused():
    def race(size):
        place = pl.int_range(1, size + 1)
        return pl.select(race_id=pl.lit("r"), runner=pl.format("R{}", place), place=place)

    assert stream.inspect(race(10_000), top=0)[0].teams == 10_000
    with pytest.raises(RatingsError, match="more than 20,000 players"):
        stream.load(race(20_001))


def test_those_who_share_a_result_can_be_named_a_side():
    file = csv("1,A,W", "1,B,W", "1,C,L", "1,D,L", header="game,player,result")
    assert described(file, columns={"side": "result"}) == ["1 A+B, 2 C+D"]
