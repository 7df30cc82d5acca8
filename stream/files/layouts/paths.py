"""Paths into nested values, such as `teams[0].name` or `results[type=final].home`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from stream.files.formats.grid import text_of

_STEP = re.compile(r"\[([^\]]*)\]|([^.\[]+)")


def values_at(value: Any, path: str) -> Iterator[Any]:
    """A list's item is chosen by its index from 0, by a key's value, or all are with `[*]`."""
    return _followed(value, _steps(path))


@lru_cache(maxsize=256)
def _steps(path: str) -> list[tuple[str, str]]:
    return _STEP.findall(path)[:50]


def _followed(value: Any, steps: list[tuple[str, str]]) -> Iterator[Any]:
    if not steps:
        yield value
        return
    (item, key), found = steps[0], list[Any]()
    if key and isinstance(value, dict):
        # Feeds change the case of their keys between versions.
        found = [value[key]] if key in value else [v for k, v in value.items() if _same(k, key)]
    elif not key and hasattr(value, "__len__") and not isinstance(value, str):
        items = list(value.values() if isinstance(value, dict) else value)
        inner, equals, wanted = item.partition("=")
        if equals:
            found = [i for i in items if any(_same(v, wanted) for v in values_at(i, inner))]
        elif re.fullmatch(r"-?\d{1,9}", item):
            found = [items[int(item)]] if -len(items) <= int(item) < len(items) else []
        elif item == "*":
            found = items
    for each in found:
        yield from _followed(each, steps[1:])


def _same(value: Any, text: str) -> bool:
    return text_of(value).casefold() == text.strip().casefold()
