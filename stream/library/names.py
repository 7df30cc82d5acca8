"""Lists of names, as users give them."""

import csv
from collections.abc import Sequence


def names_in(text: str) -> list[str]:
    """Items between commas. One that holds a comma goes in double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def one_or_more(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
