"""Score sheets as a club's members fill them in."""

import pytest

import stream
from stream.errors import RatingsError
from tests.support.publishing import csv, warnings_of
from tests.support.reading import described


def sheet(*games):
    rows = (f'2026-09-03,"{first}","{second}",21-15' for first, second in games)
    return csv(*rows, header="Date,Team A,Team B,Score")


def players(file):
    return set(stream.load(file, warn=lambda _: None)[0].teams)


def test_partners_are_told_apart_however_each_row_joins_them():
    games = [
        ("Ana & Ben", "Cleo & Dev"),
        ("Ana and Cleo", "Ben and Dev"),
        ("Ana/Dev", "Ben/Cleo"),
        ("Ben + Ana", "Dev + Cleo"),
        ("Cleo, Ana", "Dev, Ben"),
        ("Dev&Ana", "Cleo+Ben"),
        ("Ana", "Ben"),
    ]
    assert players(sheet(*games)) == {"Ana", "Ben", "Cleo", "Dev"}


def test_one_game_of_doubles_among_singles_is_read():
    singles = [("Ana", "Ben"), ("Cleo", "Dev"), ("Ana", "Cleo"), ("Ben", "Dev")]
    assert players(sheet(*singles, ("Ana & Ben", "Cleo & Dev"))) == {"Ana", "Ben", "Cleo", "Dev"}


def test_a_mark_inside_a_name_does_not_split_it():
    clubs = ["Bodø/Glimt", "Brighton & Hove", "Bosnia and Herzegovina", "Trinidad and Tobago"]
    assert players(sheet(*zip(clubs, [*clubs[1:], clubs[0]], strict=True))) == set(clubs)
    doubles = sheet(("Lee, Ana / Roy, Ben", "Fox, Cleo / Ash, Dev"))
    assert players(doubles) == {"Lee, Ana", "Roy, Ben", "Fox, Cleo", "Ash, Dev"}


@pytest.mark.parametrize(
    "header",
    [
        "Player 1,Partner,Player 2,Partner",
        "Winner,Partner,Loser,Partner",
        "Player,Partner,Opponent,Partner",
        "Home,Teammate,Away,Teammate",
    ],
)
def test_each_partner_column_belongs_to_the_one_before_it(header):
    file = csv("Ana,Ben,Cleo,Dev,21-15", "Ana,,Dev,,21-9", header=f"{header},Score")
    assert [line.removesuffix(" neutral") for line in described(file)] == [
        "1 Ana+Ben, 2 Cleo+Dev",
        "Ana 21-9 Dev",
    ]


def test_two_fields_cannot_both_take_a_repeated_title():
    file = csv("Ana,Ben,Cleo,Dev,21-15", header="Us,With,Them,With,Score")
    named = {"home_player1": 1, "home_player2": "With", "away_player1": 3, "away_player2": "With"}
    with pytest.raises(RatingsError, match='"home_player2": 2, "away_player2": 4'):
        stream.load(file, columns=named)


def test_a_date_that_is_written_once_covers_the_games_below_it():
    rows = ["2026-09-03,A,B,1,0", ",B,C,2,0", ",,,,", "2026-09-10,C,A,3,0", ",A,B,4,0"]
    file = csv(*rows, "2026-09-17,B,A,5,0")
    assert [line[8:10] for line in described(file)] == ["03", "03", "10", "10", "17"]
    assert warnings_of(file) == ""
    assert "a blank date is the one above" in stream.inspect(file)[0].remarks


@pytest.mark.parametrize(
    "days", [[1, 1, None, None], [1, None], [None, 1, None, None], [1, 2, 3, 4, 5, None, None]]
)
def test_other_gaps_in_the_dates_are_refused(days):
    dates = [f"2026-09-0{day}" if day else "" for day in days]
    with pytest.raises(RatingsError, match='date is ""'):
        stream.load(csv(*(f"{date},A,B,1,0" for date in dates)))


def test_a_slip_is_noticed_after_a_few_evenings_unless_the_two_have_shared_a_game():
    games = [("Siobhan / Ben", "Cleo / Dev")] * 3
    slip = sheet(*games, ("Siobahn / Ben", "Cleo / Dev"))
    assert '"Siobahn" (1 played) looks like "Siobhan"' in warnings_of(slip)
    assert warnings_of(sheet(*games, ("Ben / Siobahn", "Cleo / Siobhan"))) == ""


@pytest.mark.parametrize("side", ["{}", "Cleo / {}"])
def test_mending_a_name_does_not_warn_of_it_again(side):
    games, warnings = [("Priya / Ben", "Cleo / Dev"), ("Priya", "Dev")] * 2, []
    with stream.open_log(":memory:") as log:
        for name in ("priya", "Priya"):
            file = sheet(*games, (side.format(name), "Ben"))
            done = stream.publish(file, log, warn=warnings.append)
    assert (done.corrected, len(warnings)) == (1, 1)
