"""Choices that work alike on one number and on vector lanes."""

from numba import types
from numba.extending import overload

from stream.accel.compiled import INLINED


def where(condition: bool, then: float, otherwise: float) -> float:
    """A choice that depends on a model's state, which valuation makes for many states at once."""
    return then if condition else otherwise


def anywhere(condition: bool) -> bool:
    """Whether it holds for any of those states. Only for skipping work that `where` would undo."""
    return condition


@overload(where, jit_options=INLINED)
def _where_of_one(condition, then, otherwise):  # type: ignore[no-untyped-def]
    if isinstance(condition, types.Boolean):
        return lambda condition, then, otherwise: then if condition else otherwise
    return None


@overload(anywhere, jit_options=INLINED)
def _anywhere_of_one(condition):  # type: ignore[no-untyped-def]
    return (lambda condition: condition) if isinstance(condition, types.Boolean) else None
