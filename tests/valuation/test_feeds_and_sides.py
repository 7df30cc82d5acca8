from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import approx

import stream
from stream.events.times import format_time
from stream.models.loops import Rated
from tests.support.events import Run, result
from tests.support.histories import season
from tests.valuation.samples import by_player, shapley_by_orders

START = "2020-03-21"  # The 81st of the hundred days.
SEASON = season(100, teams=6)
ROWS = [
    (format_time(time), SEASON.teams[home], SEASON.teams[away], x, y)
    for time, home, away, x, y in SEASON.matches[
        ["played_at", "home", "away", "home_score", "away_score"]
    ].tolist()
]


def history_of(feeds, *more):
    """Each feed has its own ids, and maps the number of a day to that day's row."""
    events = [
        result(f"{source}{day}", *row[1:]) | {"played_at": row[0], "source": source}
        for source, rows in feeds.items()
        for day, row in rows.items()
    ]
    run = Run([*more, *events])
    assert run.reasons() == []
    return run.view().history()


def feed(days=range(100), wrong=()):
    return {d: (*ROWS[d][:3], ROWS[d][4], ROWS[d][3] + 1) if d in wrong else ROWS[d] for d in days}


def values(feeds, *more, **options):
    return stream.value(history_of(feeds, *more), by="source", start=START, **options)


def test_identical_feeds_get_half_each_of_what_one_is_worth():
    alone, found = values({"a": feed()}), values({"b": feed(), "a": feed()}, budget=100)
    assert found.exact and found.total == approx(alone.total)
    assert [(row.value, row.matches) for row in found.values] == [(approx(alone.total / 2), 80)] * 2


def test_a_feed_inside_another_gets_half_the_worth_of_what_it_covers():
    covered = values({"small": feed([*range(30), *range(80, 100)])}).total
    found = values({"small": feed(range(30)), "large": feed()})
    assert by_player(found)["small"] == approx(covered / 2)


@pytest.mark.parametrize("model", ["elo", "bradley-terry"])
def test_feeds_that_disagree_get_the_values_of_what_each_coalition_would_settle_on(model):
    feeds = {
        "a": feed(wrong=range(3, 100, 9)),
        "b": feed(range(20, 100), wrong=range(21, 100, 6)),
        "c": feed(range(0, 100, 2)),
    }
    chosen = {"settings": {model: {"l2": 2} if model == "bradley-terry" else {}}}

    def settled(sources, days):
        rows = {}
        for day in days:
            counts = Counter(feeds[s][day] for s in sources if day in feeds[s]).most_common(2)
            if counts and (len(counts) == 1 or counts[0][1] > counts[1][1]):
                rows[day] = counts[0][0]
        return rows

    scored = settled(feeds, range(80, 100))

    def worth(sources):
        return values({"x": settled(sources, range(80)) | scored}, **chosen).total if sources else 0

    found = values(feeds, **chosen)
    assert by_player(found) == approx(shapley_by_orders(list(feeds), worth), abs=1e-6)
    assert found.scoring.scored_on == len(scored) < 20
    renamed = values({"z": feeds["c"], "y": feeds["a"], "x": feeds["b"]}, **chosen)
    assert [row.value for row in renamed.values] == approx([row.value for row in found.values])


def test_trust_settles_what_an_even_split_would_leave_out():
    feeds = {"right": feed(), "wrong": feed(wrong=range(10, 100))}
    with pytest.raises(stream.RatingsError, match="split evenly on every result"):
        values(
            {"right": feed(), "wrong": feed() | {d: (*ROWS[d][:3], 9, 9) for d in range(80, 100)}}
        )
    found = values(feeds, {"type": "sources", "trust": ["right", "wrong"]})
    assert found.total == approx(values({"right": feed()}).total)
    assert by_player(found)["wrong"] < 0 < by_player(found)["right"]


def test_merged_feeds_overlap_as_one_player():
    found = values({"a": feed(), "b": feed(range(70)), "c": feed(range(10, 80))}, top=1)
    assert by_player(found) == approx({"a": found.total / 2, "(other)": found.total / 2})


def doubles(count):
    """Among six players, in three competitions. Every fifth match is between two of them."""
    random, events = np.random.default_rng(0), []
    for n in range(count):
        players = random.permutation(6)[: 4 if n % 5 else 2].reshape(2, -1)
        places = np.argsort(-players.sum(axis=1) + random.normal(0, 2, 2)).argsort() + 1
        sides = [
            {"players": [f"p{player}" for player in side], "place": int(place)}
            for side, place in zip(players, places, strict=True)
        ]
        when = {"played_at": ROWS[n][0], "competition": "abc"[n % 3]}
        events.append({"type": "result", "match_id": f"m{n}", "sides": sides} | when)
    run = Run(events)
    assert run.reasons() == []
    return run.view().history(), events


@pytest.mark.parametrize("by", ["competition", "team"])
def test_groups_of_matches_between_sides_get_the_values_of_plain_replays(by):
    history, events = doubles(50)
    scored = history.matches[40:][history.matches["lineup"][40:] > 0]
    trusted = replace(history, matches=scored)
    needs = [
        {event["competition"]}
        if by == "competition"
        else {player for side in event["sides"] for player in side["players"]}
        for event in events[:40]
    ]

    @cache
    def loss(kept):
        rated = Rated.cold(history.settings["skill"], history)
        rated.learn(history.matches[:40][[needed <= kept for needed in needs]], history)
        return rated.forecast(scored, history).players["pair_loss"].mean()

    found = stream.value(history.take(np.arange(40)), by=by, score_on=trusted, model="skill")
    players = sorted(set().union(*needs))
    expected = shapley_by_orders(players, lambda kept: loss(frozenset()) - loss(kept))
    assert by_player(found) == approx(expected, abs=1e-10) and found.total > 0


def test_sides_are_valued_by_default_and_a_model_of_pairs_leaves_them_out():
    history, _ = doubles(50)
    found = stream.value(history, by="competition")
    assert (found.scoring.model, found.scoring.trained_on) == ("skill", 40)
    assert stream.value(history, by="competition", model="ordinal").scoring.trained_on == 8
