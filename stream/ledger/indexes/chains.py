"""Linked lists of numbered items, held in arrays."""

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.arrays import with_room
from stream.columns.entries import NO_ROW


class Chains:
    """Each item is filed under one numbered key at a time."""

    def __init__(self) -> None:
        self._firsts, self._following = np.zeros(0, "i4"), np.zeros(0, "i4")

    def add(self, items: Array, keys: Array) -> None:
        known = len(self._firsts)
        self._firsts = with_room(self._firsts, keys.max(initial=0) + 1)
        self._firsts[known:] = NO_ROW
        self._following = with_room(self._following, items.max(initial=0) + 1)
        _push(items, keys, self._firsts, self._following)

    def under(self, keys: Array) -> Array:
        """Key by key, the last added first."""
        return walk(self._firsts[keys[keys < len(self._firsts)]], self._following)

    def pop(self, keys: Array) -> Array:
        """Remove the items under some different keys, and return them."""
        items = self.under(keys)
        self._firsts[keys] = NO_ROW
        return items


@kernel
def walk(firsts: Array, following: Array) -> Array:
    """The items of some lists, each of which ends in NO_ROW."""
    items, count = np.empty(0, np.int32), 0
    for is_counted in (False, True):
        items, count = np.empty(count, np.int32), 0
        for item in firsts:
            while item != NO_ROW:
                if is_counted:
                    items[count] = item
                item, count = following[item], count + 1
    return items


@kernel
def _push(items: Array, keys: Array, firsts: Array, following: Array) -> None:
    for i, item in enumerate(items):
        following[item], firsts[keys[i]] = firsts[keys[i]], item
