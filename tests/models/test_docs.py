"""`python -m tests.models.test_docs` prints the settings tables that docs/models/ must hold."""

import json
from pathlib import Path

import pytest
from msgspec import inspect

from stream.models.bradley_terry import BradleyTerrySettings
from stream.models.presets import PRESETS
from stream.models.registry import MODELS

PAGE = Path(__file__).parents[2] / "docs/models.md"
SETTINGS = {name: model.settings for name, model in MODELS.items()}
SETTINGS["bradley-terry"] = BradleyTerrySettings


def shown(value):
    return f"{value:,.10g}" if type(value) in (int, float) else f"`{json.dumps(value)}`"


def allowed(kind):
    if isinstance(kind, inspect.LiteralType):
        return ", ".join(f"`{value}`" for value in kind.values)
    if not hasattr(kind, "ge"):
        return ""
    return f"from {shown(kind.ge)}" if kind.le is None else f"{shown(kind.ge)} to {shown(kind.le)}"


def table(model):
    lines = ["| Setting | Default | Allowed | Meaning |", "| --- | --- | --- | --- |"]
    for field in inspect.type_info(SETTINGS[model]).fields:
        if field.name in ("model", "trial"):
            continue
        default = shown(getattr(SETTINGS[model](), field.name))
        meaning = field.type.extra_json_schema["description"]
        lines.append(f"| `{field.name}` | {default} | {allowed(field.type.type)} | {meaning} |")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("model", SETTINGS)
def test_a_models_page_lists_every_setting_as_it_is_declared(model):
    assert table(model) in (PAGE.parent / f"models/{model}.md").read_text(encoding="utf-8")


def test_the_page_lists_every_preset():
    assert [p for p in PRESETS if f"| `{p}` |" not in PAGE.read_text(encoding="utf-8")] == []


if __name__ == "__main__":
    print(*map(table, SETTINGS), sep="\n")
