"""Machine code on disk: one file for each kernel and signature, named after all that went into it.

Processes and checkouts can therefore share a folder with no index to race on.
"""

import hashlib
import itertools
import os
import pickle
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from stream.accel.fingerprints import fingerprint

# Symbols are named by this counter. If every process counted from 1, code that two of them compiled
# for different models could share a name, and a third that loaded both would run the wrong one.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


def cache_folder() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen) if chosen else platformdirs.user_cache_path("rating-stream") / "kernels"


class KernelCache(NullCache):  # type: ignore[misc]
    """A folder that cannot be read or written costs only the time to compile."""

    def __init__(self, function: Callable[..., Any], dispatcher: Any) -> None:
        self._name, self._dispatcher = function.__name__, dispatcher

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self._dispatcher)

    def _path(self, signature: Any) -> Path:
        processor = self._dispatcher.targetctx.codegen().magic_tuple()
        key = repr((self._fingerprint, _described(signature), processor, _toolchain()))
        return cache_folder() / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own cache first imports its whole compiler, and scipy with it. That takes as long
        # as everything else in a short command, and only compiling needs it.
        rtsys.initialize(context)
        try:
            payload = pickle.loads(self._path(signature).read_bytes())
        except (OSError, EOFError, ImportError, AttributeError, pickle.UnpicklingError):
            return None
        return CompileResult._rebuild(context, *payload)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses in this process.
            return
        path = self._path(signature)
        draft = path.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(serialize.dumps(compiled._reduce()))
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


def _described(kind: Any) -> object:
    """A named tuple's text leaves out its fields and its module."""
    if not isinstance(kind, tuple | numba.types.BaseTuple):
        return str(kind)
    named = getattr(kind, "instance_class", None)
    return named and (named.__module__, named.__name__, named._fields), [*map(_described, kind)]


@cache
def _toolchain() -> object:
    """This package adds types to the compiler, which no kernel's code names."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    switches = numba.config.BOUNDSCHECK, str(numba.config.OPT)
    versions = sys.version, numba.__version__, np.__version__
    return versions, switches, hashlib.sha256(sources).digest()
