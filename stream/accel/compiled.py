"""How functions are compiled by numba."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias, TypeVar, cast

from numba.core.registry import CPUDispatcher
from numpy.typing import NDArray

from stream.accel.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a structured array. Compiled code reads and writes its fields as attributes."""

# Wrappers for callers that never come would take a quarter of the time spent compiling.
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, given: Any, keywords: Any) -> Any:
        """Compiled callers are offered only the version that was compiled for their very types.

        numba would weigh the others too, and warn whenever one record starts with another's fields.
        """
        template, parameters, types, keywords = super().get_call_template(given, keywords)
        exact = [case for case in template.cases if case.args == tuple(types)]
        template.cases = exact or template.cases
        return template, parameters, types, keywords


class _Inlined(_Dispatcher):
    @cached_property
    def _for_python(self) -> Any:
        return kernel(self.py_func)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._for_python(*arguments, **named)


def inline(function: Function) -> Function:
    """Compile a function into each kernel that calls it. Python may call it too."""
    return cast(Function, _Inlined(function, targetoptions=INLINED))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    dispatcher = _Dispatcher(function, targetoptions=_OPTIONS)
    dispatcher._cache = KernelCache(function, dispatcher)
    return cast(Function, dispatcher)
