"""A layout written as data: the built-in ones, and users' own in the same form."""

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from stream.errors import RatingsError, UnknownNameError
from stream.files.formats.toml import parse_toml, read_toml
from stream.files.layouts.column_names import FIELDS, NUMBERED_FIELDS, SPELLINGS

_BUILT_IN = Path(__file__).with_name("built_in")

Constant = str | bool | int | float


class Derived(Struct, frozen=True, forbid_unknown_fields=True):
    """A column that is worked out from others."""

    column: str | int = ""
    pattern: str = ""
    """A regular expression, whose first group is the part of `column` that is wanted."""
    sum: list[str | int] = []
    less: str | int = ""
    """Is taken from the `sum`, where it is filled."""
    prefix: str = ""
    join: list[str | int] = []


Source = str | int | Derived
"""A name or path, or a position from 1."""


class LayoutSpec(Struct, frozen=True, forbid_unknown_fields=True):
    name: str = ""
    recognise: list[str] = []
    """A built-in layout is used for any file that has all these columns."""
    guess: bool = True
    """Whether fields that are not listed are looked for in the header."""
    rows: str = ""
    header: bool | None = None
    time_zone: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    joined_by: str | None = None
    mirrored: bool | None = None
    columns: dict[str, Source | list[Source]] = {}
    """Of a list, each row takes the first that is filled."""
    constants: dict[str, Constant] = {}
    values: dict[str, dict[str, Constant]] = {}
    keep: dict[str, Constant | list[Constant]] = {}


def field_called(given: str) -> str:
    field = given.strip().lower().replace("-", "_")
    field = SPELLINGS.get(field, field)
    if field not in FIELDS and not re.fullmatch(NUMBERED_FIELDS, field):
        raise UnknownNameError("field", given, FIELDS)
    return field


def spec_from(layout: Any) -> LayoutSpec:
    """From the name of a built-in layout, a path, or a mapping."""
    if isinstance(layout, LayoutSpec):
        return layout
    if isinstance(layout, Mapping):
        return _checked(dict(layout), "The layout")
    if not isinstance(layout, str | os.PathLike):
        raise RatingsError("A layout is a built-in one's name, a TOML file's path, or a dict.")
    if layout in built_in():
        return built_in()[str(layout)]
    path = Path(layout).expanduser()
    if not path.suffix and not path.exists():
        raise UnknownNameError("layout", str(layout), built_in())
    return _checked({"name": path.stem} | read_toml(path, "layout"), str(layout))


def spec_in(text: str, name: str) -> LayoutSpec:
    return _checked({"name": Path(name).stem} | parse_toml(text, name), name)


def _checked(keys: dict[str, Any], name: str) -> LayoutSpec:
    try:
        spec = msgspec.convert(keys, LayoutSpec, str_keys=True)
    except msgspec.ValidationError as error:
        raise RatingsError(f"{name} is not a valid layout: {error}.") from None
    for field in (*spec.columns, *spec.constants, *(spec.values.keys() - {"teams"})):
        field_called(field)
    return spec


@cache
def built_in() -> dict[str, LayoutSpec]:
    return {
        path.stem: spec_in(path.read_text("utf-8"), path.name)
        for path in sorted(_BUILT_IN.glob("*.toml"))
    }
