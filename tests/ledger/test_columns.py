"""Records become the same columns whatever their sizes, and however they are batched."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream.codec.batch import joined, read_batch
from stream.columns.matches import LABELS, SHOT_COUNTS
from stream.columns.strings import StringColumn, concatenate
from stream.events import limits, times
from stream.events.inputs import Fixture, Result, Void, clean_name
from tests.support.events import alias, encoded, result, void

# Around each size at which MessagePack changes form.
EDGES = [2**bits + step for bits in (5, 7, 8, 15, 16, 31, 32) for step in (-1, 0, 1)]
COUNTERS = st.sampled_from([0, *EDGES, limits.MAX_COUNTER])
NUMBERS = COUNTERS | COUNTERS.map(int.__neg__)
NAMES = st.builds(
    lambda margin, letter, length: margin + letter * length,
    st.sampled_from(["", "", " ", "\t", "\u00a0"]),
    st.sampled_from(["x", "é", "\u212b", "\x7f"]),
    st.sampled_from([1, 31, 32, 255]),
)
OPTIONAL = {
    **dict.fromkeys(("pool", "home", "competition", "source"), NAMES),
    **dict.fromkeys(("match_id", "season"), NAMES | NUMBERS),
    **dict.fromkeys(("neutral", "knockout"), st.booleans()),
    "sequence": NUMBERS,
    "revision": COUNTERS,
    "home_score": st.sampled_from([0, 2.0, 128, limits.MAX_SCORE]),
    "weight": st.sampled_from([0, 1, 0.1, 1000]),
    "shootout": st.sampled_from(["home", "away"]),
    "stats": st.dictionaries(st.sampled_from(SHOT_COUNTS), st.sampled_from([0, 300, 4.0])),
    "played_at": st.sampled_from(
        ["2020-02-29", "2020-01-01T10:00:00.5", "2020-01-01T10:00:00+02:00", "2016-12-31T23:59:60Z"]
    ),
}
RESULTS = st.fixed_dictionaries({}, optional=OPTIONAL) | st.fixed_dictionaries(OPTIONAL)
GOOD = result("m", "A", "B")


def rows_of(batch):
    texts = batch.texts.strings()
    rows = []
    for match, entry in zip(batch.matches, batch.entries, strict=True):
        row = {name: of[name].item() for of in (match, entry) for name in of.dtype.names}
        rows.append(row | {n: texts[row[n]] for n in ("pool", "match_id", "home", "away", *LABELS)})
    return rows


@given(st.lists(RESULTS, max_size=18))
def test_each_field_reaches_its_column(changes):
    events = [GOOD | change for change in changes]
    for event, row in zip(events, rows_of(read_batch(encoded(events))), strict=True):
        expected = {"pool": "default", "weight": 1, "sequence": 0, "neutral": False}
        expected |= dict.fromkeys(LABELS, "") | dict.fromkeys(SHOT_COUNTS, -1)
        expected |= event | event.get("stats", {})
        for name in ("pool", "match_id", "home", *LABELS):
            expected[name] = clean_name(str(expected[name]))
        expected["played_at"] = times.parse_times([event["played_at"]])[0]
        expected["shootout"] = {None: -1, "home": 0, "away": 2}[event.get("shootout")]
        for name in expected.keys() - {"type", "stats"}:
            assert row[name] == expected[name], name


@pytest.mark.parametrize("kind", [Fixture, Void])
def test_a_result_has_every_field_that_shares_its_columns(kind):
    assert set(kind.__struct_fields__) <= set(Result.__struct_fields__)


OTHERS = st.sampled_from([void(7), alias("A", "B"), alias("A", " "), b"", GOOD | {"away": "A"}])


@given(st.lists(RESULTS.map(GOOD.__or__) | OTHERS, max_size=8), st.integers(0, 8))
def test_joined_batches_equal_one_batch(events, cut):
    # The filler puts the events either side of the place where decoding takes a breath.
    records = encoded([GOOD] * 997 + events)
    offsets, parts = 3 * np.arange(len(records)), (slice(997 + cut), slice(997 + cut, None))
    whole, halves = (
        read_batch(records, offsets),
        [read_batch(records[p], offsets[p]) for p in parts],
    )
    later = np.arange(len(records)) > 990
    one, other = whole.only(later), joined(halves).only(later)
    assert (rows_of(one), one.rules, one.refused) == (rows_of(other), other.rules, other.refused)
    assert one.pools() == other.pools()


@pytest.mark.parametrize("halves", [('"x":', "1}"), ('"x":"}', '{"}'), ('"x":[{}', "{}]}")])
def test_an_event_split_over_two_records_does_not_make_up_for_two_in_one(halves):
    event = json.dumps(GOOD)
    records = [event + event, f"{event[:-1]},{halves[0]}", halves[1]]
    assert list(read_batch([record.encode() for record in records]).refused) == [0, 1, 2]


@given(st.lists(st.binary(max_size=3) | st.just(b"\n")), st.integers(-9, 9), st.integers(-9, 9))
def test_records_in_a_column_behave_as_their_list(records, start, stop):
    packed = StringColumn.of(records)
    assert [packed[at] for at in range(-len(records), len(records))] == records * 2
    assert list(concatenate([packed[start:stop], packed])) == records[start:stop] + records
