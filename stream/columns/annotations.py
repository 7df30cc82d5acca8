"""Users' own labels and paired numbers, such as a vote's prompt and the lengths of its answers."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from stream.accel.compiled import Array


class LabelColumn(NamedTuple):
    """Match i has the label `texts[codes[i]]`. Texts are distinct, and the first is empty."""

    codes: Array
    texts: list[str]


OwnLabels: TypeAlias = Mapping[str, Callable[[Array], LabelColumn]]
"""By name, what reads that label at some indices of the matches."""
PairedNumbers: TypeAlias = Mapping[str, Callable[[Array], Array]]
"""Likewise. Each gives a row of floats a match: home's, then away's; NaN where there are none."""
