"""Ratings are a function of the log's content, not of its order or its batching."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from stream.codec.batch import read_batch
from stream.events.outputs import OutputEvent
from stream.ledger.ledger import Ledger
from stream.ledger.standings import standings_of
from stream.ledger.view import PoolView, pool_names
from tests.support.events import Run, alias, encoded, fixture, result, settings, void
from tests.support.slow_models import slow_elo, slow_poisson

POOLS = ["north", 'so"uth']
TEAMS = ["A", "B", "C", "Å\\", "old A"]
MODEL_CHOICES = [
    {"elo": {"k": 30, "home_advantage": 80, "initial": 1000}},
    {"poisson": {}},
    {"elo": {}, "poisson": {}},
]


@st.composite
def versions_of(draw, pool, match_id):
    events = []
    for kinds in (["result", "result", "result", "void"], ["fixture"]):
        for revision in draw(st.sets(st.integers(0, 3), max_size=3 if len(kinds) > 1 else 1)):
            home, away = draw(st.permutations(TEAMS).filter(lambda t: {*t[:2]} != {"A", "old A"}))[
                :2
            ]
            day, common = draw(st.integers(1, 4)), {"pool": pool, "revision": revision}
            match draw(st.sampled_from(kinds)):
                case "result":
                    scores = draw(st.tuples(st.integers(0, 5), st.integers(0, 5)))
                    extras = {"neutral": draw(st.booleans()), "sequence": draw(st.integers(0, 1))}
                    events.append(result(match_id, home, away, *scores, day, **common, **extras))
                case "void":
                    events.append(void(match_id, **common))
                case "fixture":
                    events.append(fixture(match_id, home, away, day, **common))
    return events


@st.composite
def feeds(draw):
    events = []
    for pool in POOLS:
        for number in range(draw(st.integers(0, 6))):
            events += draw(versions_of(pool, "m" + "1" * number))
        for revision in range(draw(st.integers(0, 2))):
            target = draw(st.sampled_from(["A", "old A"]))
            events.append(alias("old A", target, pool=pool, revision=revision))
        for revision in range(draw(st.integers(0, 3))):
            models = draw(st.sampled_from(MODEL_CHOICES))
            events.append(settings(models, pool=pool, revision=revision))
    if events:
        events += draw(st.lists(st.sampled_from(events), max_size=5))
    events = draw(st.permutations(events))
    cuts = sorted(draw(st.lists(st.integers(0, len(events)), max_size=12)))
    return [events[a:b] for a, b in zip([0, *cuts], [*cuts, len(events)], strict=True)]


def newest(events, *types):
    chosen = (event for event in events if event["type"] in types)
    return max(chosen, key=lambda event: event["revision"], default=None)


def clean_ratings(events):
    """By model, from one pool's events."""
    ids = {event["match_id"] for event in events if "match_id" in event}
    latest = [newest([e for e in events if e.get("match_id") == i], "result", "void") for i in ids]
    results = [event for event in latest if event and event["type"] == "result"]
    results.sort(key=lambda e: (e["played_at"], e["sequence"], e["match_id"]))
    names = {"old A": (newest(events, "alias") or {"same_as": "old A"})["same_as"]}
    matches = [
        (
            *(names.get(e[s], e[s]) for s in ("home", "away")),
            e["home_score"],
            e["away_score"],
            e["neutral"],
        )
        for e in results
    ]
    models = (newest(events, "settings") or {"models": MODEL_CHOICES[-1]})["models"]
    slow = {"elo": slow_elo, "poisson": slow_poisson}
    return {model: slow[model](matches, **values) for model, values in models.items()}


@hypothesis_settings(max_examples=300)
@given(feeds())
def test_any_order_batching_and_repair_gives_the_clean_table_by_an_unbroken_chain(batches):
    run = Run(*batches)
    assert run.reasons() == []
    for pool in pool_names(run.ledger):
        expected = clean_ratings([e for batch in batches for e in batch if e["pool"] == pool])
        for model, ratings in expected.items():
            assert run.ratings(model, pool) == pytest.approx(ratings, abs=1e-9)
        view = run.view(pool)
        assert view.standings() == standings_of(view.history())
        assert {row.team: (row.played, row.ratings) for row in view.table_rows()} == {
            team: (row["played"], row["ratings"])
            for (p, team), row in run.table.items()
            if p == pool
        }
    assert_each_before_is_the_last_after_and_ends_at_the_table(run)


def assert_each_before_is_the_last_after_and_ends_at_the_table(run):
    last, offsets = {}, {}
    for event in run.published["changes"]:
        assert offsets.get(event["pool"], 0) <= event["offset"] < run.offset
        offsets[event["pool"]] = event["offset"]
        for change in event["changes"]:
            key = event["pool"], change["team"], change["model"]
            assert last.get(key, change["before"]) == change["before"]
            last[key] = change["after"]
    for (pool, team), row in run.table.items():
        for model, rating in row["ratings"].items():
            assert last.get((pool, team, model), rating) == rating
    for events in run.published.values():
        for event in filter(None, events):
            assert msgspec.to_builtins(msgspec.convert(event, OutputEvent)) == event


@given(feeds())
def test_a_restore_in_one_batch_reaches_the_state_of_the_live_run(batches):
    run, restored = Run(*batches), Ledger()
    restored.absorb(read_batch(encoded(event for batch in batches for event in batch)))
    for pool in pool_names(restored):
        live, again = run.view(pool), PoolView(restored, pool)
        assert again.standings() == live.standings()
        assert again.recent_log_loss() == live.recent_log_loss()
        assert again.history().fixture_ids == live.history().fixture_ids


@given(feeds(), st.integers(1, 5))
def test_a_past_table_equals_a_replay_of_the_earlier_results(batches, day):
    run, until = Run(*batches), (19722 + day) * 86_400_000_000
    for pool in pool_names(run.ledger):
        view = run.view(pool)
        assert view.standings(until) == standings_of(view.history().until(until))
