"""Digests of the code that makes a ledger. State that other code made is never taken up."""

import hashlib
import platform
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
import numba
import numpy as np

from stream.accel.fingerprints import fingerprint
from stream.errors import RatingsError
from stream.models.contract import Model
from stream.models.registry import find_model

CORE = ("accel", "codec", "columns", "events", "ledger", "models", "resolve")

_versions = WeakKeyDictionary[Model[Any], str]()


def _code_version() -> str:
    product, libraries = Path(__file__).parents[2], (msgspec, numba, np)
    versions = sys.version, platform.machine(), [library.__version__ for library in libraries]
    digest = hashlib.sha256(repr(versions).encode())
    for package in (*CORE, "log/snapshots"):
        for path in sorted((product / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


CODE_VERSION = _code_version()
"""Taken on import, as an upgrade may replace the files under a process that is running."""


def model_version(name: str) -> str | None:
    """Of a user's own model, or None if this process cannot run it."""
    try:
        model = find_model(name)
    except RatingsError:
        return None
    if model not in _versions:
        parts = [value for key, value in vars(model).items() if not key.startswith("_")]
        fields = [(f.name, f.type, f.default) for f in msgspec.structs.fields(model.settings)]
        _versions[model] = fingerprint(*parts, repr(fields), _source_of(model))
    return _versions[model]


def _source_of(model: Model[Any]) -> bytes:
    """For what a fingerprint does not follow, such as a dict of start values."""
    with suppress(OSError, KeyError, AttributeError, TypeError):
        return Path(vars(sys.modules[model.step.__module__])["__file__"]).read_bytes()
    return b""
