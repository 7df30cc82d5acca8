"""Start values that settings give to named teams."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from stream.accel.compiled import Array

Rating = Annotated[float, Meta(ge=-1e6, le=1e6)]


def by_name(named: Mapping[str, float], usual: float, names: Sequence[str]) -> float | Array:
    return np.array([named.get(name, usual) for name in names]) if named else usual
