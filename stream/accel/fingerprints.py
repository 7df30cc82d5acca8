"""A digest of all that goes into some functions' machine code.

numba notices a change to a function's own file only, so an edited helper or constant would leave
stale code in its cache.
"""

import hashlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}
_CONSTANTS = (int, float, complex, str, bytes, type(None), np.generic, np.dtype)


def fingerprint(*functions: Any) -> str:
    """Of their code, and of every function and constant that they reach."""
    return hashlib.sha256(repr(list(_parts(functions, set()))).encode()).hexdigest()[:16]


def _parts(value: Any, seen: set[FunctionType]) -> Iterator[object]:
    if isinstance(value, _CONSTANTS):
        yield value
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple | frozenset):
        yield len(value), getattr(value, "_fields", None)
        for item in value if isinstance(value, tuple) else sorted(value, key=repr):
            yield from _parts(item, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _parts(value.co_consts, seen)
    elif isinstance(value, FunctionType):
        yield from _function_parts(value, seen)
        # It was not compiled itself, so it is a stub whose overload stands beside it.
        yield from _overload_parts(value, seen)
    elif compiled := getattr(value, "py_func", None) or getattr(value, "_defn", None):
        yield from _function_parts(compiled, seen)
    else:
        yield getattr(value, "__name__", None), getattr(value, "_fields", None)


def _function_parts(function: FunctionType, seen: set[FunctionType]) -> Iterator[object]:
    yield function.__module__, function.__qualname__
    if function in seen or _is_library(function.__module__):
        return
    seen.add(function)
    cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _parts((function.__code__, function.__defaults__), seen)
    names = sorted(set(_names_in(function.__code__)))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    for value in (*cells, *used):
        yield from _reached_parts(value, names, seen, ())


def _reached_parts(
    value: Any, names: list[str], seen: set[FunctionType], through: tuple[ModuleType, ...]
) -> Iterator[object]:
    """Of a value or, if it is a module, of what the names pick out of it."""
    if not isinstance(value, ModuleType) or _is_library(value.__name__):
        yield from _parts(value, seen)
    elif value not in through:
        for name in filter(vars(value).__contains__, names):
            yield from _reached_parts(vars(value)[name], names, seen, (*through, value))


def _overload_parts(stub: FunctionType, seen: set[FunctionType]) -> Iterator[object]:
    if not _is_library(stub.__module__):
        for other in list(stub.__globals__.values()):
            if isinstance(other, FunctionType) and other.__globals__ is stub.__globals__:
                yield from _function_parts(other, seen)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
