"""JSON Schemas, generated from the event types: `python -m stream.events.schemas schemas`."""

import sys
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from stream.events import inputs, outputs, valuations
from stream.events.asyncapi import asyncapi
from stream.events.schema_conditions import with_conditions

EVENT_TYPES: list[type[msgspec.Struct]] = [
    inputs.Result,
    inputs.Fixture,
    inputs.Live,
    inputs.Void,
    inputs.Alias,
    inputs.PoolSettings,
    inputs.Sources,
    outputs.RatingChanged,
    outputs.Forecast,
    outputs.MatchChanged,
    outputs.TableRow,
    outputs.Rejected,
    outputs.Checkpoint,
    outputs.Identity,
    valuations.ValuationRequest,
    valuations.ValuationProgress,
    valuations.Valuation,
    valuations.ValuationFailed,
]


def schema_files() -> dict[str, bytes]:
    """The content of each file in `schemas/`, by name."""
    files = {}
    for tag, types in groupby(EVENT_TYPES, key=lambda kind: kind.__struct_config__.tag):
        shapes, definitions = msgspec.json.schema_components(list(types))
        schema: dict[str, Any] = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        schema |= shapes[0] if len(shapes) == 1 else {"oneOf": shapes}
        schema["$defs"] = {name: with_conditions(name, of) for name, of in definitions.items()}
        files[f"{tag}.json"] = msgspec.json.format(msgspec.json.encode(schema)) + b"\n"
    files["asyncapi.json"] = msgspec.json.format(msgspec.json.encode(asyncapi())) + b"\n"
    return files


if __name__ == "__main__":
    for name, content in schema_files().items():
        Path(sys.argv[1], name).write_bytes(content)
