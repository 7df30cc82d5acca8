"""Lists of names, as users give them."""

import csv
import re
from collections.abc import Container, Sequence


def names_in(text: str) -> list[str]:
    """Items between commas. One that holds a comma goes in double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def players_in(name: str, known: Container[str]) -> list[str]:
    """The players of a side such as "Ana & Ben", unless that is itself a name."""
    parts = [part.strip() for part in re.split(r"[/&+,]| and ", name)]
    return parts if name not in known and all(part in known for part in parts) else [name]


def one_or_more(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
