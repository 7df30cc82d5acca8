import json
from functools import cache

import jsonschema
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from stream.codec.batch import read_batch
from stream.events.schemas import schema_files
from tests.support.events import Run, alias, encoded, fixture, result, settings, void
from tests.support.processes import ROOT

LIVE = result("in play", "A", "B", type="live", minute=3)
SIDES = [{"players": ["A", "B"], "place": 1}, {"players": ["C"], "place": 2}]
TEMPLATES = [
    *(result("m", "A", "B"), fixture("f", "A", "B"), LIVE, void("m"), alias("A", "B")),
    {"type": "result", "match_id": "m", "played_at": "2024-01-01", "sides": SIDES},
    {"type": "sources", "trust": ["x"], "within_hours": 1},
]
# JSON Schema cannot compare two fields, so no value here repeats a team or contradicts a score.
VALUES = [
    None,
    True,
    0,
    1.0,
    1.5,
    -1,
    2**53,
    "",
    " ",
    "x",
    "a\nb",
    "x" * 257,
    "yesterday",
    [],
    ["x"],
]
VALUES += [
    "2023-02-29",
    "2024-02-29T23:59:60+01:00",
    "postponed",
    "HT",
    {"x": 1},
    {"x": [1, 2]},
    SIDES,
]
VALUES += [SIDES[:1], [{"players": []}, SIDES[1]], [{"players": ["D", "D"], "place": 3}, *SIDES]]
VALUES += [[{"players": ["D"]}, *SIDES], [{"players": ["D"], "place": 3.0}, *SIDES]]


def test_the_schema_files_match_the_types():
    for name, content in schema_files().items():
        stored = (ROOT / "schemas" / name).read_bytes()
        assert json.loads(stored) == json.loads(content), "run `make schemas`"


def test_events_in_and_out_fit_their_schemas():
    events = [result("m", "A", "B"), fixture("f", "A", "B"), alias("A", "C"), void("m")]
    events += [settings({"elo": {"k": 30}}), {"type": "sources"}, LIVE]
    run = Run(*([event] for event in [*events, b"\xff"]))
    events += filter(None, (event for sent in run.published.values() for event in sent))
    assert len({event["type"] for event in events}) == 12
    for event in events:
        jsonschema.validate(event, json.loads(schema_files()[f"{event['type']}.json"]))


@cache
def validator(tag):
    return jsonschema.Draft202012Validator(json.loads(schema_files()[f"{tag}.json"]))


@hypothesis_settings(max_examples=600)
@given(st.data())
def test_a_schema_accepts_an_event_just_when_the_product_does(data):
    event = data.draw(st.sampled_from(TEMPLATES))
    schema = validator(event["type"])
    fields = sorted(schema.schema["$defs"][event["type"].title()]["properties"].keys() - {"type"})
    left_out = data.draw(st.sets(st.sampled_from(fields), max_size=1))
    event = {name: value for name, value in event.items() if name not in left_out}
    event |= data.draw(
        st.dictionaries(st.sampled_from(fields), st.sampled_from(VALUES), max_size=2)
    )
    assert schema.is_valid(event) == (not read_batch(encoded([event])).refused)
