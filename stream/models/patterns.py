"""Settings keyed by competition, where a name may start or end with *."""

from collections.abc import Iterable

import numpy as np

from stream.accel.compiled import Array


def by_pattern(values: dict[str, float], names: Iterable[str], otherwise: float) -> Array:
    """For each name, the value of the most specific pattern that fits, ignoring case."""
    patterns = sorted(values, key=lambda p: (-len(p.strip("*")), p.count("*"), p))
    return np.array(
        [next((values[p] for p in patterns if _fits(p, name)), otherwise) for name in names]
    )


def _fits(pattern: str, name: str) -> bool:
    core, name = pattern.strip("*").casefold(), name.casefold()
    if pattern.startswith("*"):
        return core in name if pattern.endswith("*") else name.endswith(core)
    return name.startswith(core) if pattern.endswith("*") else name == core
