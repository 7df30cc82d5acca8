"""A snapshot's file: a header, then arrays that are mapped into memory and not read.

The mapping is copy-on-write, so a process pays only for the pages that it touches, and never
changes the file. Blocks of zeros, which are the arrays' room to grow, are holes that take no disk.
"""

import mmap
import os
import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np

from stream.accel.compiled import Array

_MAGIC = b"RtStSnap"
_FORMAT = 1
_START = struct.Struct("<8sIIQ")
"""The magic, the format, and the header's checksum and length."""
_BLOCK = 2**18
_ALIGNMENT = 64


class _Header(NamedTuple):
    content: bytes
    sizes: list[int]
    checksum: int
    """Of the arrays."""


class Contents:
    """Some bytes and some arrays of bytes, ready to be written."""

    def __init__(self, content: bytes, arrays: Sequence[Array]) -> None:
        sizes, self._blocks = [len(array) for array in arrays], list(_blocks(arrays))
        header = msgspec.msgpack.encode(_Header(content, sizes, _checksum(self._blocks)))
        self._head = _START.pack(_MAGIC, _FORMAT, zlib.crc32(header), len(header)) + header
        self._length = _aligned(len(self._head)) + _starts(sizes)[-1]
        self.bytes_on_disk = len(self._head) + sum(len(block) for _, block in self._blocks)

    def write_to(self, file: BinaryIO) -> None:
        file.write(self._head)
        for start, block in self._blocks:
            file.seek(_aligned(len(self._head)) + start)
            file.write(block.data)
        file.truncate(self._length)
        file.flush()


class MappedFile:
    """Raises ValueError if the header is damaged, or the file is not as long as that says."""

    def __init__(self, file: BinaryIO) -> None:
        length = os.fstat(file.fileno()).st_size
        if length < _START.size:
            raise ValueError("it is cut short")
        magic, version, checksum, size = _START.unpack(file.read(_START.size))
        if (magic, version) != (_MAGIC, _FORMAT):
            raise ValueError("it has another format")
        if size > length or zlib.crc32(header := file.read(size)) != checksum:
            raise ValueError("its header is damaged")
        self.content, sizes, self._checksum = msgspec.msgpack.decode(header, type=_Header)
        first, starts = _aligned(_START.size + size), _starts(sizes)
        if length != first + starts[-1]:
            raise ValueError("it is cut short")
        data = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), "u1")[first:]
        self.arrays = [data[at : at + size] for at, size in zip(starts, sizes, strict=False)]

    def check_arrays(self) -> None:
        """This reads the whole file."""
        if _checksum(list(_blocks(self.arrays))) != self._checksum:
            raise ValueError("its arrays are damaged")


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def _starts(sizes: Sequence[int]) -> list[int]:
    return list(np.cumsum([0, *map(_aligned, sizes)]).tolist())


def _blocks(arrays: Sequence[Array]) -> Iterator[tuple[int, Array]]:
    """Each block that is not all zeros, and where it starts."""
    for start, array in zip(_starts([len(array) for array in arrays]), arrays, strict=False):
        for at in range(0, len(array), _BLOCK):
            block = array[at : at + _BLOCK]
            if block[:256].any() or block.max():
                yield start + at, block


def _checksum(blocks: Sequence[tuple[int, Array]]) -> int:
    checksum = 0
    for start, block in blocks:
        checksum = zlib.crc32(block.data, zlib.crc32(start.to_bytes(8), checksum))
    return checksum
