"""The rules of input events that span several fields, as JSON Schema.

A schema cannot compare two values. So it passes a team that plays itself, an outcome or places that
contradict the score, and settings that no model has.
"""

from typing import Any

from stream.events.inputs import MAY_BE_THE_FEEDS_OWN
from stream.events.statuses import CALLED_OFF, NOT_STARTED, UNFINISHED

Schema = dict[str, Any]
_ENDING = ("home_score", "away_score", "outcome", "shootout")
_PLAYERS = {"minItems": 1, "uniqueItems": True}
_FEEDS_OWN_SIDES = {"description": "Beside `home`, any other value is ignored."}


def with_conditions(name: str, schema: Schema) -> Schema:
    """`name` is that of the struct that the schema was made from."""
    fields = dict(schema.get("properties", {}))
    if "recorded_at" not in fields:
        return schema
    for field in fields.keys() & MAY_BE_THE_FEEDS_OWN:
        if (name, field) != ("Live", "minute"):
            fields[field] = {
                "anyOf": [fields[field], {"description": "Any other value is ignored."}]
            }
    conditions: Schema = {}
    if "sides" in fields:
        for side in ("home", "away"):
            fields[side] = {key: rule for key, rule in fields[side].items() if key != "default"}
        shape, fields["sides"] = fields["sides"], {"anyOf": [fields["sides"], _FEEDS_OWN_SIDES]}
        conditions["anyOf"] = _forms(name, shape)
    return schema | {"properties": fields} | conditions


def _forms(name: str, sides: Schema) -> list[Schema]:
    is_listed = _has("sides") | {"properties": {"sides": {"allOf": [sides, {"type": "array"}]}}}
    pair = {"required": ["home", "away"], "not": is_listed}
    many = {
        "allOf": [is_listed, *({"not": _has(field)} for field in ("home", "away"))],
        "properties": {"sides": {"minItems": 2, "items": {"properties": {"players": _PLAYERS}}}},
    }
    if name != "Result":
        return [pair] if name == "Live" else [pair, many]
    scores = [_has(score) for score in _ENDING[:2]]
    no_scores = {"allOf": [_has("outcome"), {"not": {"anyOf": scores}}]}
    not_final = _status(UNFINISHED | NOT_STARTED | CALLED_OFF)
    ranked = [
        {"properties": {"sides": {"items": {"allOf": [_has(one), rule]}}}}
        for one, other in (("place", "score"), ("score", "place"))
        for rule in (_has(other), {"not": _has(other)})
    ]
    return [
        pair | {"anyOf": [{"allOf": scores}, no_scores, not_final]},
        many
        | {
            "not": {"anyOf": [*map(_has, _ENDING), _status(UNFINISHED)]},
            "anyOf": [*ranked, not_final],
        },
    ]


def _has(field: str) -> Schema:
    return {"required": [field], "properties": {field: {"not": {"type": "null"}}}}


def _status(words: frozenset[str]) -> Schema:
    """A schema's patterns have no switch for ignoring case."""
    spelt = (r"[\W_]*".join(f"[{c}{c.upper()}]" for c in word) for word in sorted(words))
    pattern = rf"^[\W_]*({'|'.join(spelt)})[\W_]*$"
    return {
        "required": ["status"],
        "properties": {"status": {"type": "string", "pattern": pattern}},
    }
