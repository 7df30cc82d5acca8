"""What must hold for any mix of events. `FEEDS=5000 pytest` tries more of them."""

import os
import random
from contextlib import suppress

import numpy as np
import pytest
from msgspec.structs import replace

from stream.codec.batch import read_batch
from stream.errors import RatingsError
from stream.events.inputs import Result
from stream.ledger.dry_run import DryRun
from stream.ledger.queries.match_history import events_at
from stream.ledger.reports.register import Register
from stream.ledger.standings import standings_of
from stream.resolve.versions import ARRIVAL
from tests.support.events import Run, encoded
from tests.support.feeds import cut, unruly_events

SEEDS = range(int(os.environ.get("FEEDS", "25")))


def recorded(*batches):
    """A register, which is quicker than a ledger, and the reasons for what it rejected."""
    register, reasons, offset = Register(), [], 0
    for batch in batches:
        offsets = np.arange(offset, offset := offset + len(batch))
        rejections = register.record(read_batch(encoded(batch), offsets)).rejections
        reasons += [rejections[position] for position in sorted(rejections)]
    return register, reasons


def state(register):
    store = register.store
    rows = store.in_order(np.flatnonzero(store.entries["counts"]))
    events = [replace(event, revision=0, by_hand=False) for event in events_at(store, rows)]
    events.sort(key=lambda event: event.pool)
    return {
        "results": [event for event in events if isinstance(event, Result)],
        "fixtures": [event for event in events if not isinstance(event, Result)],
        "live": sorted(register.in_play.held.entries["offset"].tolist()),
    }


def assert_alike(one, other):
    for (part, mine), theirs in zip(state(one).items(), state(other).values(), strict=True):
        assert mine == theirs, part


def one_by_one(events):
    return Run(*([event] for event in events))


def check_batching(events):
    whole, reasons = recorded(events)
    for batches in ([[event] for event in events], cut(events, random.Random(0))):
        register, own_reasons = recorded(*batches)
        assert own_reasons == reasons, "reasons"
        assert_alike(register, whole)


def check_order(events):
    events = [e for e in events if "if_version" not in e and e["type"] != "live"]
    (one, reasons), (other, other_reasons) = recorded(events), recorded(events[::-1])
    decided_by = one.joins.decided_by(np.flatnonzero(one.store.entries["counts"]))
    if is_comparable := not (reasons or other_reasons or ARRIVAL in decided_by):
        assert_alike(one, other)
    return is_comparable


def check_subscribers(events):
    run, last, offsets = one_by_one(events), {}, {}
    for event in run.published["changes"]:
        assert offsets.get(event["pool"], 0) <= event["offset"], "offsets"
        offsets[event["pool"]] = event["offset"]
        for change in event["changes"]:
            key = event["pool"], change["team"], change["model"]
            assert last.get(key, change["before"]) == change["before"], "chain"
            last[key] = change["after"]
    for pool in run.ledger.store.pool_list:
        view = run.view(pool)
        table = view.standings()
        announced = [e for e in run.published["changes"] if e["cause"] == "result"]
        assert view.results <= sum(event["pool"] == pool for event in announced), "unannounced"
        assert table == standings_of(view.history()), "replay"
        assert all(last.get((pool, s.team, s.model), s.rating) == s.rating for s in table), "last"
        assert run.ratings(pool=pool) == {s.team: s.rating for s in table if s.model == "elo"}
        list(view.voided())
        for event in events:
            with suppress(RatingsError):
                view.match(event.get("match_id", "none"), event.get("source"))


def check_restore(events):
    earlier, later = events[: len(events) // 2], events[len(events) // 2 :]
    live, restored = one_by_one(earlier), Run()
    restored.ledger.absorb(read_batch(encoded(earlier)))
    restored.offset = live.offset
    for event in later:
        sent = restored.send(event), live.send(event)
        for once in sent:
            once["new"] = {e["match_id"] for e in once["changes"] if e["cause"] == "result"}
        assert sent[0]["new"] <= sent[1]["new"], "announced again"
    assert_alike(live.ledger, restored.ledger)


def check_dry_run(events):
    half = len(events) // 2
    ledger, _ = recorded(events[:half])
    batch = read_batch(encoded(events[half:]), np.arange(half, len(events)))
    quick, full = DryRun(ledger, batch), DryRun(ledger, batch, joins=True)
    real = ledger.record(batch)
    assert quick.rejections == full.rejections == real.rejections, "rejections"
    assert quick.recorded.verdicts.tolist() == real.verdicts.tolist(), "verdicts"


@pytest.mark.parametrize(
    "check", [check_batching, check_order, check_subscribers, check_restore, check_dry_run]
)
def test_any_mix_of_events_keeps_the_guarantees(check):
    for seed in SEEDS:
        print("seed", seed)
        check(unruly_events(seed))


def test_a_match_with_two_repairs_of_its_time_joins_the_same_reports_in_any_order():
    assert check_order(unruly_events(406))
