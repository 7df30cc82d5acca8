"""A snapshot and the rest of the log give what the whole log gives, bit for bit."""

import itertools
import random

import msgspec
import numpy as np
import pytest

from stream import open_log
from stream.ledger.ledger import Ledger
from stream.ledger.view import PoolView, pool_names
from stream.log.snapshots.cache import Snapshot, SnapshotCache
from stream.log.snapshots.objects import Builder, Flattener
from stream.models.contract import Model
from stream.workers.follower import Follower, writer_for
from tests.faults.feed import untidy_records
from tests.support.events import Run, alias, encoded, fixture, result, settings, void

# A cache that is keyed by addresses in memory, and a type's annotation.
NO_STATE = ("_blends", "__orig_class__")


def every_kind_of_event(seed):
    chance = random.Random(seed)
    feed = (record for pool, record in untidy_records(seed) if pool.endswith("0"))
    records = list(itertools.islice(feed, 60))
    sides = [{"players": ["A", "B"], "score": 3}, {"players": ["C", "D"], "score": 1}]
    others = [
        *(result(n, *chance.sample("ABCD", 2), day=chance.randint(1, 9)) for n in range(12)),
        result("labelled", "A", "old B", competition="Cup", labels={"court": "2"}),
        {"type": "result", "match_id": "doubles", "played_at": "2024-01-05", "sides": sides},
        fixture("next", "A", "C"),
        fixture(3, "B", "D"),
        void(4),
        alias("old B", "B"),
        alias("old B", "old B", revision=1),
        settings({"elo": {"k": 31}, "fast": {"model": "elo", "trial": True}}, pool="untidy-0"),
        settings({"bradley-terry": {}}, pool="punctual-0"),
        settings({"mine": {"model": "not-installed", "rate": 2}}, pool="punctual-0", revision=1),
        {"type": "sources", "pool": "sourced-0", "trust": ["wire"]},
    ]
    for record in encoded(others):
        records.insert(chance.randint(0, len(records)), record)
    return records


def state_of(value, met):
    """All that can be reached from a value, and which parts are one object."""
    if isinstance(value, np.ndarray) and value.nbytes and id(value) not in met:
        arrays = (other for _, other in met.values() if isinstance(other, np.ndarray))
        assert not any(np.may_share_memory(value, other) for other in arrays)
    if isinstance(value, msgspec.Struct):
        return type(value), [state_of(field, met) for field in msgspec.structs.astuple(value)]
    if isinstance(value, tuple):
        return type(value), [state_of(item, met) for item in value]
    if isinstance(value, Model | np.dtype | np.generic | int | float | str | bytes | None):
        return type(value), value
    if id(value) in met:
        return met[id(value)][0]
    met[id(value)] = len(met), value
    if isinstance(value, np.ndarray):
        return value.dtype, value.dtype.isalignedstruct, value.shape, bytes_in(value)
    items = value.items() if isinstance(value, dict) else value
    items = sorted(value) if isinstance(value, set) else items
    contents = list(items) if isinstance(value, dict | list | set) else []
    attributes = [
        item for item in getattr(value, "__dict__", {}).items() if item[0] not in NO_STATE
    ]
    factory = getattr(value, "default_factory", None)
    return type(value), factory, [state_of(part, met) for part in (*contents, *attributes)]


def bytes_in(array):
    """Field by field, as numpy leaves the padding between fields unset."""
    names = array.dtype.names
    return [bytes_in(array[name]) for name in names] if names else array.tobytes()


@pytest.mark.parametrize("position", range(0, 83, 4))
def test_a_loaded_ledger_is_the_saved_one_and_goes_on_as_it_does(tmp_path, position):
    records = every_kind_of_event(seed=position)
    with open_log(tmp_path / "ratings.db") as log:
        log.append(records, [])
        whole = Run(records[: position // 2], records[position // 2 : position])
        SnapshotCache(log).save(Snapshot(whole.ledger, {0: position}))
        resumed = Run()
        resumed.ledger, resumed.offset = SnapshotCache(log).load(log.end_of_inputs).ledger, position
    assert state_of(resumed.ledger, {}) == state_of(whole.ledger, {})
    for start in range(position, len(records), 20):
        assert resumed.send(*records[start:][:20]) == whole.send(*records[start:][:20])
    assert state_of(resumed.ledger, {}) == state_of(whole.ledger, {})


def tables(follower):
    follower.catch_up()
    pools = set(pool_names(follower.ledger)) - {"punctual-0"}  # Its model is missing.
    return {pool: PoolView(follower.ledger, pool).standings() for pool in pools}


@pytest.mark.parametrize("seed", range(3))
def test_writers_that_each_start_from_a_snapshot_reach_the_full_fold(tmp_path, monkeypatch, seed):
    records, resumed = every_kind_of_event(seed), []
    load = SnapshotCache.load
    monkeypatch.setattr(
        SnapshotCache, "load", lambda *given: resumed.append(load(*given)) or resumed[-1]
    )
    with open_log(tmp_path / "ratings.db") as log:
        for start in range(0, len(records), 17):
            writer_for(log).append(records[start:][:17], [])
        assert [found.positions[0] for found in resumed if found] == [17, 34, 51, 68]
        from_snapshot = tables(Follower(log))
        monkeypatch.setenv("RATINGS_SNAPSHOTS", "off")
        assert from_snapshot == tables(Follower(log))


@pytest.mark.parametrize("state", [lambda: 0, random.Random(), np.zeros(1, object), iter([])])
def test_state_that_could_not_be_brought_back_is_refused_and_not_left_out(state):
    ledger = Ledger()
    ledger.store.added = state
    with pytest.raises(TypeError, match="A snapshot cannot hold"):
        Flattener([]).flatten(ledger)


@pytest.mark.parametrize(
    "data",
    [
        ["object", "subprocess:Popen", [], [True, []]],
        ["struct", "stream.ledger.ledger:Ledger", [True, []]],
        ["object", "stream.log.sqlite:SqliteLog", [], [True, []]],
        ["tuple", "stream.ledger.ledger:distinct", [True, []]],
        ["dtype", "O"],
        ["call", "print"],
    ],
)
def test_loading_makes_nothing_but_the_cores_own_objects(data):
    with pytest.raises(ValueError, match=r"not a class of the core|not a struct|it holds"):
        Builder([]).build(data)
