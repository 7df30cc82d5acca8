"""How functions are compiled by numba."""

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


def inline(function: Function) -> Function:
    """Compile a function into each kernel that calls it."""
    return cast(Function, _dispatcher(function, forceinline=True))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    dispatcher = _dispatcher(function)
    dispatcher._cache = KernelCache(function, dispatcher)
    return cast(Function, dispatcher)


def _dispatcher(function: Callable[..., Any], **options: bool) -> Any:
    """Compiled callers are offered only the version that was compiled for their very types.

    numba would weigh the others too, and warn whenever one record starts with another's fields.
    """
    dispatcher: Any = numba.njit(function, **OPTIONS, **options)
    every_version = dispatcher.get_call_template

    def exact_version(given: Any, keywords: Any) -> Any:
        template, parameters, types, keywords = every_version(given, keywords)
        exact = [case for case in template.cases if case.args == tuple(types)]
        template.cases = exact or template.cases
        return template, parameters, types, keywords

    dispatcher.get_call_template = exact_version
    return dispatcher
