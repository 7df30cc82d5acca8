"""No record stops a partition, makes a rating NaN, or is dropped in silence."""

import base64
import json
import math

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from stream.codec.batch import read_batch
from stream.events import limits, times
from stream.models.registry import MODELS
from tests.support.events import Run, alias, encoded, fixture, result, settings, void

GOOD = result("m", "A", "B")


def nested(depth):
    return json.dumps(GOOD)[:-1].encode() + b',"x":' + b"[" * depth + b"]" * depth + b"}"


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (b"", "empty"),
        (b"not json", "not JSON"),
        (b"\xff\xfe", "not JSON"),
        (b'{"type":"result","home":"\xff"}', "UTF-8"),
        (b"[1]", "Expected `object`"),
        (b"{}", "`type`"),
        (b'{"type":"goal"}', "goal"),
        (b"[" * 100_000, "nested"),
        (b'{"x":' + b"[" * 390, "nested"),
        (nested(limits.MAX_NESTING), "nested"),
        (GOOD | {"x": "x" * limits.MAX_RECORD_BYTES}, "the limit is 524,288"),
        (GOOD | {"home_score": math.nan}, "not JSON"),
        (GOOD | {"home_score": 10**30}, "home_score"),
        (GOOD | {"home_score": -1}, "home_score"),
        (GOOD | {"home_score": 1.5}, "home_score"),
        (GOOD | {"home_score": True}, "home_score"),
        (GOOD | {"weight": 1e308}, "weight"),
        (GOOD | {"revision": 2**63}, "revision"),
        (GOOD | {"away_score": None}, "one score but not the other"),
        (GOOD | {"home_score": None, "away_score": None}, "both scores, or an outcome"),
        (GOOD | {"outcome": "away"}, "contradicts"),
        (GOOD | {"away": " A"}, "cannot play itself"),
        (GOOD | {"home": "é", "away": "e\u0301"}, "cannot play itself"),
        (GOOD | {"home": "  "}, "home is empty"),
        (GOOD | {"home": "A\nB"}, "control character"),
        (GOOD | {"pool": "a\x00b"}, "control character"),
        (GOOD | {"home": "x" * 257}, "home"),
        (GOOD | {"played_at": "2024-02-30"}, "played_at"),
        (GOOD | {"played_at": "nowZ"}, "played_at"),
        (GOOD | {"played_at": "2026-07-19+02:00"}, "played_at"),
        (GOOD | {"played_at": "0001-01-01T00:00:00+23:00"}, "played_at"),
        (alias("A", " "), "same_as is empty"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_bad_record_is_rejected_with_its_reason_and_the_rest_go_on(record, reason):
    run = Run([result("before", "C", "D"), record, result("later", "E", "F")])
    (rejected,) = run.published["rejected"]
    assert reason in rejected["reason"]
    assert rejected["offset"] == 1
    assert run.ratings() == {"C": 1510, "D": 1490, "E": 1510, "F": 1490}

    (original,) = encoded([record])
    quoted = base64.b64decode(rejected.get("original_base64", "")) or rejected["original"].encode()
    assert (rejected["size"], original.startswith(quoted)) == (len(original), True)
    assert len(json.dumps(rejected)) < 900_000


@pytest.mark.parametrize(
    "record",
    [
        nested(limits.MAX_NESTING - 1),
        GOOD | {"note": "[" * 1000},
        GOOD | {"home_score": 1.0, "match_id": 7, "season": 2024, "neutral": None, "source": ""},
        GOOD | {"played_at": "2024-01-01t10:00:00.123456789z"},
        GOOD | {"played_at": "2016-12-31T23:59:60Z"},
        json.dumps(GOOD, indent=2).encode(),
    ],
    ids=range(6),
)
def test_an_unusual_record_that_is_clear_is_rated(record):
    assert Run([record]).ratings() == {"A": 1510, "B": 1490}


@pytest.mark.parametrize(
    "name", ["NA", "null", "1860", "=1+1", "<b>x</b>", 'a/"b\\', "%s", "x\u2028y"]
)
def test_any_name_comes_out_as_it_went_in(name):
    run = Run([result(name, name, "B", pool=name)])
    forecast = run.published["forecasts"][0]
    assert forecast["pool"] == forecast["match_id"] == forecast["home"] == name
    assert run.ratings(pool=name) == {name: 1510, "B": 1490}


@given(st.lists(st.tuples(st.datetimes(), st.text("0123456789", max_size=19)), min_size=1))
def test_a_time_reads_the_same_in_any_batch(parts):
    texts = [f"{t.isoformat(timespec='seconds')}{'.' * bool(f)}{f}Z" for t, f in parts]
    batch = read_batch(encoded(GOOD | {"played_at": text} for text in texts))
    assert batch.matches["played_at"].tolist() == times.parse_times(texts)


@given(
    st.from_regex(r"[029]{3}[04]-[01][0-3]-[0-3][0189](T[02][34]:[056]0:[056]0Z?)?", fullmatch=True)
)
def test_a_time_that_only_looks_right_is_rejected_among_many(text):
    batch = read_batch(encoded([GOOD] * 600 + [GOOD | {"played_at": text}]))
    try:
        assert times.parse_times([text]) == batch.matches["played_at"][600:].tolist()
    except ValueError:
        assert list(batch.refused) == [600]


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)
EXTREMES = st.sampled_from([0, 1, 999, limits.MAX_SCORE, "A", "B", "C", "m", "home", "9999-12-31"])
TEMPLATES = [
    GOOD | {"weight": limits.MAX_WEIGHT, "sequence": 0, "revision": 0, "shootout": None},
    result(
        "n", "B", "C", limits.MAX_SCORE, 0, stats={"home_shots": 3}, season=None, pool="default"
    ),
    void("m"),
    fixture("f", "A", "C"),
    alias("A", "C"),
    settings({model: {} for model in MODELS}, revision=1),
]


@st.composite
def damaged_records(draw):
    event = draw(st.sampled_from(TEMPLATES))
    event = event | draw(
        st.dictionaries(st.sampled_from(list(event)), EXTREMES | ANY_JSON, max_size=2)
    )
    record = json.dumps(event).encode()
    if draw(st.integers(0, 4)):
        return record
    at = draw(st.integers(0, len(record)))
    return record[:at] + draw(st.binary(max_size=3)) + record[at + draw(st.integers(0, 3)) :]


@hypothesis_settings(max_examples=300)
@given(st.lists(damaged_records(), max_size=12))
def test_damaged_records_never_stop_the_ledger_or_spoil_a_number(records):
    together, singly = Run(records), Run(*([record] for record in records))
    assert together.published["rejected"] == singly.published["rejected"]
    assert {k: row["ratings"] for k, row in together.table.items()} == {
        k: row["ratings"] for k, row in singly.table.items()
    }
    assert all(math.isfinite(r) for row in singly.table.values() for r in row["ratings"].values())
    for forecast in singly.published["forecasts"]:
        for of in (forecast, *forecast["models"].values()):
            chances = [of["p_home"], of["p_draw"], of["p_away"]]
            assert min(chances) >= 0 and sum(chances) == pytest.approx(1)
