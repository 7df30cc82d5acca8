"""How functions are compiled by numba."""

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numpy.typing import NDArray

from stream.accel.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a structured array. Compiled code reads and writes its fields as attributes."""

OPTIONS = {"nogil": True, "error_model": "numpy"}
# It warns on seeing that one model's record starts with another's fields, though it then picks the
# function that was compiled for the very type.
warnings.filterwarnings("ignore", "Record.* has been considered a subtype of")


def inline(function: Function) -> Function:
    """Compile a function into each kernel that calls it."""
    return cast(Function, numba.njit(function, forceinline=True, **OPTIONS))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    dispatcher: Any = numba.njit(function, **OPTIONS)
    dispatcher._cache = KernelCache(function, dispatcher)
    return cast(Function, dispatcher)
