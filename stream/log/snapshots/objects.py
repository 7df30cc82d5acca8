"""The core's objects as plain data and arrays, and back.

It follows every attribute, so state that is added to a ledger needs no mention here, and it raises
TypeError on what it cannot bring back. Unlike pickle, reading calls nothing that the data chooses:
it can only fill in the attributes of the core's own classes.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from stream.accel.compiled import Array
from stream.log.snapshots.versions import CORE, model_version
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.contract import Model, ModelSettings
from stream.models.registry import MODELS, Missing, find_model, model_of

_SCALARS = {type(None), bool, int, float, str, bytes}
_BUILT_IN = {kind.__name__: kind for kind in (int, list, tuple, set, frozenset, dict, Counter)}


class Flattener:
    """`settings` must lead to every model that the objects hold."""

    def __init__(self, settings: Iterable[ModelSettings]) -> None:
        self.arrays: list[Array] = []
        """The bytes of each array met so far."""
        self._settings_of = {model_of(s): s for s in settings if not isinstance(s, Missing)}
        # Each is kept beside its number, or another object could be given its id.
        self._met: dict[int, tuple[int, object]] = {}

    def flatten(self, value: Any) -> Any:
        """A scalar as it is, and anything else as a list that starts with its kind."""
        kind: Any = type(value)
        if kind in _SCALARS:
            return value
        if isinstance(value, np.dtype):
            return ["dtype", _described(value)]
        if isinstance(value, np.generic):
            return ["number", _described(value.dtype), value.tobytes()]
        if isinstance(value, Model) and value in self._settings_of:
            return ["model", self.flatten(self._settings_of[value])]
        if isinstance(value, ModelSettings) and value.model not in (*MODELS, BRADLEY_TERRY):
            fields = self._each(msgspec.structs.astuple(value))
            return ["own", value.model, kind is Missing, model_version(value.model), fields]
        if isinstance(value, msgspec.Struct):
            return ["struct", _name_of(kind), self._each(msgspec.structs.astuple(value))]
        if isinstance(value, tuple | frozenset):
            return ["tuple", _name_of(kind), self._each(value)]
        if id(value) in self._met:
            return ["again", self._met[id(value)][0]]
        self._met[id(value)] = len(self._met), value
        return self._mutable(value)

    def _mutable(self, value: Any) -> list[Any]:
        kind: Any = type(value)
        if kind is np.ndarray:
            described = _described(value.dtype)
            self.arrays.append(np.ascontiguousarray(value).reshape(-1).view("u1"))
            return ["array", len(self.arrays) - 1, described, value.shape]
        if kind is list or kind is set:
            return [kind.__name__, self._each(sorted(value) if kind is set else value)]
        if kind is defaultdict:
            factory = _name_of(value.default_factory)
            return ["defaultdict", factory, self._each(value), self._each(value.values())]
        if isinstance(value, dict):
            attributes = dict(getattr(value, "__dict__", {}))
            attributes.pop("__orig_class__", None)  # Left by a call such as `Counter[int]()`.
            parts = value, value.values(), attributes, attributes.values()
            return ["dict", _name_of(kind), *map(self._each, parts)]
        name, state = _name_of(kind), value.__getstate__() or {}
        if not isinstance(state, dict) or kind.__new__ is not object.__new__:
            raise TypeError(f"A snapshot cannot hold a {name}.")
        return ["object", name, list(state), self._each(state.values())]

    def _each(self, values: Iterable[Any]) -> list[Any]:
        values = list(values)
        is_plain = set(map(type, values)) <= _SCALARS
        return [is_plain, values if is_plain else list(map(self.flatten, values))]


class Builder:
    """Raises ValueError if a user's model is not as it was when the objects were flattened."""

    def __init__(self, arrays: Sequence[Array]) -> None:
        self._arrays = arrays
        self._met: list[Any] = []

    def build(self, data: Any) -> Any:
        match data:
            case ["again", number]:
                return self._met[number]
            case ["list", items]:
                self._met.append(listed := list[Any]())
                listed += self._each(items)
                return listed
            case ["set", items]:
                self._met.append(members := set[Any]())
                members.update(self._each(items))
                return members
            case ["array", number, described, shape]:
                self._met.append(self._arrays[number].view(_dtype(described)).reshape(shape))
                return self._met[-1]
            case ["defaultdict", factory, keys, values]:
                self._met.append(mapping := defaultdict[Any, Any](_BUILT_IN[factory]))
                mapping.update(self._pairs(keys, values))
                return mapping
            case ["dict", name, keys, values, names, attributes]:
                self._met.append(mapping := dict.__new__(_class_called(name)))
                dict.update(mapping, self._pairs(keys, values))
                getattr(mapping, "__dict__", {}).update(self._pairs(names, attributes))
                return mapping
            case ["object", name, names, attributes]:
                self._met.append(made := object.__new__(_class_called(name)))
                vars(made).update(zip(names, self._each(attributes), strict=True))
                return made
            case ["tuple", "frozenset", items]:
                return frozenset(self._each(items))
            case ["tuple", name, items]:
                return tuple.__new__(_class_called(name), self._each(items))
            case ["struct", name, fields]:
                return self._struct(_class_called(name), fields)
            case ["own", model, is_missing, version, fields]:
                if model_version(model) != version:
                    raise ValueError(f'the model "{model}" has changed')
                return self._struct(Missing if is_missing else find_model(model).settings, fields)
            case ["model", settings]:
                return model_of(self.build(settings))
            case ["dtype", described]:
                return _dtype(described)
            case ["number", described, content]:
                return np.frombuffer(content, _dtype(described))[0]
            case [*_]:
                raise ValueError("it holds an unknown kind of value")
        return data

    def _each(self, items: list[Any]) -> list[Any]:
        is_plain, values = items
        return list(values if is_plain else map(self.build, values))

    def _pairs(self, keys: list[Any], values: list[Any]) -> Iterable[tuple[Any, Any]]:
        return zip(self._each(keys), self._each(values), strict=True)

    def _struct(self, kind: Any, fields: list[Any]) -> Any:
        if not issubclass(kind, msgspec.Struct):
            raise ValueError(f"{kind.__name__} is not a struct")
        return kind(**dict(zip(kind.__struct_fields__, self._each(fields), strict=True)))


def _name_of(kind: Any) -> str:
    if kind in _BUILT_IN.values():
        return str(kind.__name__)
    if not _is_of_the_core(kind):
        raise TypeError(f"A snapshot cannot hold a {kind!r}.")
    return f"{kind.__module__}:{kind.__qualname__}"


def _class_called(name: str) -> Any:
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    module, _, own = name.partition(":")
    if not _is_of_the_core(kind := vars(sys.modules[module])[own]):
        raise ValueError(f"{name} is not a class of the core")
    return kind


def _is_of_the_core(kind: Any) -> bool:
    packages = tuple(f"stream.{package}." for package in CORE)
    return isinstance(kind, type) and kind.__module__.startswith(packages)


def _described(dtype: np.dtype[Any]) -> Any:
    """numpy's own description leaves out the alignment, by which kernels tell types apart."""
    if dtype.hasobject:
        raise TypeError("A snapshot cannot hold an array of objects.")
    if dtype.subdtype:
        return [_described(dtype.subdtype[0]), dtype.subdtype[1]]
    if dtype.fields is None:
        return dtype.str
    return {
        "names": list(dtype.fields),
        "formats": [_described(field[0]) for field in dtype.fields.values()],
        "offsets": [field[1] for field in dtype.fields.values()],
        "itemsize": dtype.itemsize,
        "aligned": dtype.isalignedstruct,
    }


def _dtype(described: Any) -> np.dtype[Any]:
    if isinstance(described, list):
        described = _dtype(described[0]), tuple(described[1])
    elif isinstance(described, dict):
        described = described | {"formats": list(map(_dtype, described["formats"]))}
    dtype: np.dtype[Any] = np.dtype(described)
    if dtype.hasobject:
        raise ValueError("it holds an array of objects")
    return dtype
