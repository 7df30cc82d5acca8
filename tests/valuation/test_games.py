import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import stream
from tests.valuation.samples import FOUNDERS, by_player, coalitions, shapley_by_orders, table

SEMIVALUES = ["shapley", "banzhaf", "beta", "loo"]
METHODS = [*SEMIVALUES, "least-core"]
few = settings(max_examples=25)


@st.composite
def games(draw, players=None):
    """The players, and a function from a set of them to its worth."""
    players = players or "ABCDE"[: draw(st.integers(2, 5))]
    worths = {frozenset(c): draw(st.integers(-20, 50)) for c in coalitions(players)}
    return players, lambda coalition: worths.get(frozenset(coalition), 0)


def values(players, worth, **options):
    return by_player(stream.value(game=table(players, worth), **options))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [19, 17, 20]),
        ({"method": "banzhaf"}, [19.25, 17.25, 20.25]),
        ({"method": "beta", "alpha": 4, "beta": 1}, [18, 16, 19]),
        ({"method": "beta", "alpha": 16, "beta": 1}, [52 / 3, 46 / 3, 55 / 3]),
        ({"method": "beta", "alpha": 1, "beta": 1}, [19, 17, 20]),
        ({"method": "loo"}, [20, 18, 21]),
        ({"method": "least-core"}, [19, 17, 20]),
    ],
)
def test_the_three_founders_get_their_known_values(options, expected):
    answer = stream.value(game=FOUNDERS, **options)
    assert [row.value for row in answer.values] == pytest.approx(expected, abs=1e-11)
    assert (answer.exact, answer.total, {row.stderr for row in answer.values}) == (True, 56, {0})


def test_the_answer_has_the_marginals_by_size_and_the_core():
    answer = stream.value(game=FOUNDERS)
    assert answer.values[0].by_size == [17, 20, 20]
    assert (answer.core.empty, answer.core.holds_values, answer.core.shortfall) == (False, True, -1)


def test_the_coalition_that_would_leave_is_named():
    gloves = stream.value(game=table("LRS", lambda c: float("L" in c and len(c) > 1)))
    assert not gloves.core.empty and not gloves.core.holds_values
    assert gloves.core.would_leave in (["L", "R"], ["L", "S"])
    assert gloves.core.shortfall == pytest.approx(1 / 6)
    assert stream.value(game=table("ABC", lambda c: float(len(c) > 1))).core.empty


@few
@given(games())
def test_shapley_values_are_the_mean_over_orders_and_add_up(game):
    players, worth = game
    found = values(*game)
    assert found == pytest.approx(shapley_by_orders(*game), abs=1e-9)
    assert sum(found.values()) == pytest.approx(worth(players), abs=1e-9)


@few
@given(games("ABCD"), st.sampled_from(METHODS))
def test_players_who_add_the_same_get_the_same(game, method):
    players, worth = game
    swapped = {"A": "B", "B": "A"}
    found = values(players, lambda c: worth(c) + worth(swapped.get(p, p) for p in c), method=method)
    assert found["A"] == pytest.approx(found["B"], abs=1e-7)


@few
@given(games(), st.sampled_from(METHODS))
def test_a_player_who_adds_nothing_gets_nothing(game, method):
    players, worth = game
    found = values(players + "Z", lambda c: worth(c - {"Z"}), method=method)
    assert found["Z"] == pytest.approx(0, abs=1e-7)


@few
@given(games("ABCD"), games("ABCD"), st.sampled_from(SEMIVALUES))
def test_the_values_of_a_sum_of_games_are_the_sums_of_the_values(one, other, method):
    both = values("ABCD", lambda c: one[1](c) + other[1](c), method=method)
    first, second = values(*one, method=method), values(*other, method=method)
    assert both == pytest.approx({p: first[p] + second[p] for p in both}, abs=1e-9)


@few
@given(games())
def test_the_least_core_solves_the_whole_linear_program(game):
    players, worth = game
    proper = coalitions(players)[:-1]
    least = linprog(
        [0] * len(players) + [1],
        [[-(p in c) for p in players] + [-1] for c in proper],
        [-worth(c) for c in proper],
        [[1] * len(players) + [0]],
        [worth(players)],
        bounds=(None, None),
    ).fun
    answer = stream.value(game=table(*game), method="least-core")
    assert answer.core.shortfall == pytest.approx(least, abs=1e-7)
    assert answer.core.empty == (least > 1e-7) != answer.core.holds_values
    assert sum(by_player(answer).values()) == pytest.approx(worth(players), abs=1e-7)


def test_an_airport_is_shared_by_the_stretch_for_any_number_of_players():
    answer = stream.value(game={"airport": {"A": 8, "B": 11, "C": 13, "D": 18}})
    assert by_player(answer) == {"A": 2, "B": 3, "C": 4, "D": 9}
    assert answer.exact and answer.core.holds_values
    many = stream.value(game={"airport": {f"p{n}": 1 + n for n in range(5_000)}})
    assert many.exact and many.values[0].value == pytest.approx(1 / 5_000)


@settings(max_examples=60)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=5), st.sampled_from(METHODS))
def test_an_airport_equals_the_table_of_its_negated_costs(needs, method):
    needs = dict(zip("ABCDE", needs, strict=False))
    closed = stream.value(game={"airport": needs}, method=method)
    listed = stream.value(game=table(needs, lambda c: -max(map(needs.get, c))), method=method)
    for short, long in zip(closed.values, listed.values, strict=True):
        assert short.value == pytest.approx(-long.value, abs=1e-7)
        assert short.by_size == pytest.approx(-np.array(long.by_size))
    assert closed.core.holds_values == listed.core.holds_values
    assert closed.core.shortfall == pytest.approx(listed.core.shortfall, abs=1e-7)


def test_a_function_is_counted_from_the_worth_of_no_one():
    answer = stream.value(game=lambda coalition: 100 + sum(coalition), players=[1, 2, 4])
    assert (answer.total, by_player(answer)) == (7, {"1": 1, "2": 2, "4": 4})


def test_a_budget_goes_to_the_positive_values():
    worths = {"A": 3, "B": 1, "C": -2}
    answer = stream.value(game=table("ABC", lambda c: sum(map(worths.get, c))), budget=100)
    assert [row.payment for row in answer.values] == pytest.approx([75, 25, 0])
    assert "negative" in answer.notes[-1]
    losing = stream.value(game=table("AB", lambda c: -len(c)), budget=100)
    assert [row.payment for row in losing.values] == [0, 0]


def rows(*pairs):
    return {"worth": [{"coalition": list(names), "value": value} for names, value in pairs]}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"game": rows(("A", 1), ("AB", 2))}, 'no worth for the coalition ["B"]'),
        ({"game": rows(([f"p{n}" for n in range(90)], 1))}, 'for the coalition ["p0"]'),
        ({"game": rows(("A", 1), ("A", 2))}, "two worths"),
        ({"game": rows(("AA", 1))}, "twice"),
        ({"game": rows(("", 1), ("A", 1))}, "empty coalition"),
        ({"game": rows(("A", float("nan")))}, "$.worth[0].value"),
        ({"game": rows()}, "no players"),
        ({"game": {}}, 'either "worth"'),
        ({"game": {"airport": {"A": -1}}}, "$.airport"),
        ({"game": {"airport": {"A": 1, " A": 2}}}, 'two players called "A"'),
        ({"game": FOUNDERS, "method": "shaply"}, 'Did you mean "shapley"'),
        ({"game": FOUNDERS, "alpha": 2}, '`method="beta"`'),
        ({"game": FOUNDERS, "precision": 0}, "precision cannot be 0"),
        ({"game": FOUNDERS, "by": "source"}, "either a game"),
        ({"game": lambda _: None, "players": "AB"}, "not a finite number"),
        ({"game": len}, "needs `players`"),
        ({"game": len, "players": range(40), "method": "least-core"}, "every coalition"),
        ({"game": len, "players": range(3_000)}, "the limit is 2,000"),
    ],
)
def test_a_bad_game_is_refused_with_its_cause(options, reason):
    with pytest.raises(stream.RatingsError, match=re.escape(reason)):
        stream.value(**options)


def test_a_game_file_is_read_and_a_broken_one_is_named(tmp_path):
    path = tmp_path / "game.json"
    path.write_text(json.dumps(FOUNDERS), encoding="utf-8-sig")
    assert stream.value(game=path).total == 56
    path.write_text("{")
    with pytest.raises(stream.RatingsError, match=r"game\.json is not a game"):
        stream.value(game=path)
