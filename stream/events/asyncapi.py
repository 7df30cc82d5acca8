"""The AsyncAPI document for the Kafka topics. Its payloads are the JSON Schemas beside it."""

from typing import Any, NamedTuple

_VERSION = "1"


class _Topic(NamedTuple):
    action: str
    """What Rating Stream does with it."""
    key: str
    events: tuple[str, ...]
    description: str


_TOPICS = {
    "results": _Topic(
        "receive",
        "The pool's name.",
        ("result", "fixture", "live", "void", "alias", "settings", "sources"),
        "The source of truth, kept for ever.",
    ),
    "changes": _Topic(
        "send",
        "The pool's name.",
        ("rating-changed",),
        "For each pool, team and model, every `before` equals the previous `after`.",
    ),
    "forecasts": _Topic(
        "send",
        "The pool's name.",
        ("forecast",),
        "For each result, from before it; each live score; and each fixture when a team moves.",
    ),
    "matches": _Topic(
        "send",
        "The pool's name.",
        ("match",),
        "Each match that is corrected, voided, moved, confirmed or disputed.",
    ),
    "table": _Topic(
        "send",
        'The JSON list ["pool","team"].',
        ("table-row",),
        "The current table, compacted. A team with no matches left has a tombstone.",
    ),
    "rejected": _Topic(
        "send",
        "The pool's name, if the input had one.",
        ("rejected",),
        "Each input that could not be used, with the reason.",
    ),
    "checkpoints": _Topic(
        "send",
        "The partition's number.",
        ("checkpoint",),
        "How far each partition of the results has been rated, compacted.",
    ),
    "identity": _Topic(
        "send",
        "`identity`.",
        ("identity",),
        "Its first record names the topics that make up the log.",
    ),
    "valuation-requests": _Topic(
        "receive", "The request's id.", ("valuation-request",), "Work for the valuation worker."
    ),
    "valuations": _Topic(
        "send",
        "The request's id.",
        ("valuation-progress", "valuation"),
        "A request's progress, and then its answer or its error.",
    ),
}


def asyncapi() -> dict[str, Any]:
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Rating Stream",
            "version": _VERSION,
            "description": "Outputs are written in transactions: read them with "
            "`isolation.level=read_committed`. Another prefix replaces `ratings.` in every name.",
        },
        "defaultContentType": "application/json",
        "servers": {"broker": {"host": "localhost:9092", "protocol": "kafka"}},
        "channels": {name: _channel(name, topic) for name, topic in _TOPICS.items()},
        "operations": {
            f"{topic.action}-{name}": {
                "action": topic.action,
                "channel": {"$ref": f"#/channels/{name}"},
            }
            for name, topic in _TOPICS.items()
        },
    }


def _channel(name: str, topic: _Topic) -> dict[str, Any]:
    bindings = {"kafka": {"key": {"type": "string", "description": topic.key}}}
    return {
        "address": f"ratings.{name}",
        "description": topic.description,
        "messages": {
            event: {"name": event, "payload": {"$ref": f"./{event}.json"}, "bindings": bindings}
            for event in topic.events
        },
    }
