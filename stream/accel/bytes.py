"""Loops over bytes, without the checks that numba adds."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from stream.accel.compiled import inline


def _copy_bytes(_context, target, at, source, start, count):  # type: ignore[no-untyped-def]
    """memcpy. A slice assignment checks for overlap and costs ten times as much on short texts."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to, from_ = (
            builder.gep(
                context.make_array(signature.args[i])(context, builder, values[i]).data,
                [values[i + 1]],
            )
            for i in (0, 2)
        )
        cgutils.raw_memcpy(builder, to, from_, values[4], 1)

    return types.void(target, types.int64, source, types.int64, types.int64), generate


copy_bytes = intrinsic(_copy_bytes)


@inline
def unsigned_range(start: int, end: int) -> range:
    """numba checks a signed index for being negative, which doubles the cost of a loop on bytes."""
    return range(np.uint64(start), np.uint64(end))
