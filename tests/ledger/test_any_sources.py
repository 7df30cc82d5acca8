"""Any sources, ids, orientations, clocks, order and batching give the slow resolver's matches."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream.codec.batch import read_batch
from stream.events.times import format_time
from stream.ledger.ledger import Ledger
from stream.ledger.standings import standings_of
from stream.ledger.view import PoolView
from tests.support.events import Run, alias, encoded, void
from tests.support.slow_resolver import slow_matches


def report(rng, source, number, truth):
    """One source's account, which may be the other way round, late by its clock or wrong."""
    home, away, day, hour, *scores = truth
    if rng.random() < 0.15:
        scores = [rng.randrange(2), rng.randrange(2)]
    if rng.random() < 0.3:
        home, away, scores = away, home, scores[::-1]
    home, away = (
        "old A" if team == "A" and source == "z" and rng.random() < 0.5 else team
        for team in (home, away)
    )
    time = (
        ""
        if source == "y" and rng.random() < 0.8
        else f"T{hour + rng.choice([0, 0, 1, 4]):02}:00:00"
    )
    outcome = ("draw", "home", "away")[(scores[0] > scores[1]) - (scores[0] < scores[1])]
    ending = (
        {"outcome": outcome}
        if rng.random() < 0.1
        else dict(zip(("home_score", "away_score"), scores, strict=True))
    )
    fields = {"match_id": number, "played_at": f"2024-01-0{day}{time}", "home": home, "away": away}
    return {"type": "result", "source": source, **fields, **ending}


def made_up_batches(seed, teams="ABC", days=4):
    rng, events = random.Random(seed), []
    for number in range(rng.randrange(1, 14)):
        truth = (
            *rng.sample(teams, 2),
            rng.randint(1, days),
            rng.choice([1, 12, 14, 19]),
            rng.randrange(2),
            rng.randrange(2),
        )
        for source in rng.sample("xyz", rng.randint(1, 3)):
            match_id = rng.choice(["m", source, source]) + str(number)
            events.append(report(rng, source, match_id, truth))
            if (chance := rng.random()) < 0.15:
                events.append(report(rng, source, match_id, truth) | {"revision": 1})
            elif chance < 0.25:
                events.append(void(match_id, source=source))
            elif chance < 0.3 and match_id[0] != "m":
                events.append(void(match_id, source=source, by_hand=True))
    for revision in range(rng.randrange(3)):
        events.append(alias("old A", rng.choice(["A", "A", "old A"]), revision=revision))
        trust = rng.sample("xyz", rng.randrange(3))
        events.append(
            {"type": "sources", "revision": revision, "trust": trust, "merge": rng.random() < 0.9}
        )
    events += rng.choices(events, k=2)
    rng.shuffle(events)
    cuts = sorted(rng.choices(range(len(events)), k=rng.choice([0, 3, 40])))
    return [events[a:b] for a, b in zip([0, *cuts], [*cuts, len(events)], strict=True) if a < b]


def listed(history):
    ids = history.match_ids(np.arange(len(history.matches)))
    fields = history.matches[
        ["played_at", "timed", "home", "away", "home_score", "away_score"]
    ].tolist()
    return [
        (
            match_id,
            format_time(time, timed).rstrip("Z"),
            history.teams[home],
            history.teams[away],
            *scores,
        )
        for match_id, (time, timed, home, away, *scores) in zip(ids, fields, strict=True)
    ]


@settings(max_examples=160)
@given(st.integers(), st.sampled_from([("ABC", 4), ("AB", 1), ("AB", 2)]))
def test_the_matches_are_the_slow_resolvers_and_subscribers_can_follow_them(seed, crowding):
    batches = made_up_batches(seed, *crowding)
    events, run = [event for batch in batches for event in batch], Run(*batches)
    view = run.view()
    assert run.reasons() == []
    assert listed(view.history()) == [
        (
            *(m[f] for f in ("match_id", "played_at", "home", "away")),
            *(-1 if m[f] is None else m[f] for f in ("home_score", "away_score")),
        )
        for m in slow_matches(events)
    ]
    restored = Ledger()
    restored.absorb(read_batch(encoded(events)))
    assert (
        view.standings()
        == standings_of(view.history())
        == PoolView(restored, "default").standings()
    )

    last, offset = {}, 0
    for event in run.published["changes"]:
        assert offset <= event["offset"]
        offset = event["offset"]
        for change in event["changes"]:
            key = change["team"], change["model"]
            assert last.get(key, change["before"]) == change["before"]
            last[key] = change["after"]
    assert {(s.team, s.model): s.rating for s in view.standings()}.items() <= last.items()
    assert run.ratings() == {s.team: s.rating for s in view.standings() if s.model == "elo"}


@pytest.mark.parametrize("seed", range(8))
def test_each_match_of_two_true_feeds_is_announced_once_in_any_order(seed):
    rng = random.Random(seed)
    events = [
        {"type": "result", "source": source, "match_id": f"{source}{number}", "played_at": day}
        | {"home": "AB"[number % 2], "away": "C", "home_score": number % 3, "away_score": 1}
        for number, day in enumerate(f"2024-01-0{rng.randint(1, 5)}" for _ in range(20))
        for source in "xy"
    ]
    rng.shuffle(events)
    run = Run(*(events[at : at + seed + 1] for at in range(0, 40, seed + 1)))
    assert run.view().results == 20
    assert Counter(e["cause"] for e in run.published["changes"])["result"] == 20
    assert len(run.published["forecasts"]) == 20


def test_a_long_session_of_one_pair_on_one_date_counts_each_game_once():
    """Listing every pair of these reports would take tens of gigabytes."""
    rng, games = random.Random(0), 40_000
    scores = [{"home_score": rng.randrange(3), "away_score": 1} for _ in range(games)]
    events = [
        {"type": "result", "source": source, "match_id": f"{source}{number}", **score}
        | {"played_at": "2024-01-01", "home": "A", "away": "B"}
        for source in "xy"
        for number, score in enumerate(scores)
    ]
    ledger = Ledger()
    ledger.absorb(read_batch(encoded(events)))
    assert PoolView(ledger, "default").results == games
