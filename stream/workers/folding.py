"""Folding a log into a ledger on two cores."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TypeAlias

from stream.codec.batch import Batch, joined, read_batch
from stream.log.contract import Inputs

Absorb: TypeAlias = Callable[[Batch, int], object]

_WORTH_A_THREAD = 20_000
_MOST_WAITING = 50_000
# Decoding holds the interpreter's lock, so two threads at it only slow each other.
_decoding = threading.Lock()


def batch_of(read: Inputs) -> Batch:
    return read_batch(read.records, read.offsets, read.partition, read.recorded_at)


def fold(inputs: Iterable[Inputs], absorb: Absorb) -> None:
    """Call `absorb` with each batch and the offset after it, in each partition's order.

    It runs on another thread while more is decoded, and gets all that was decoded meanwhile: it
    waits for the interpreter's lock as often for a small batch as for a large one.
    """
    waiting = _Waiting()
    absorbing: Future[None] | None = None
    try:
        with ThreadPoolExecutor(1) as thread:
            for read in inputs:
                waiting.add(read)
                is_busy = absorbing and not absorbing.done()
                if waiting.records >= (_MOST_WAITING if is_busy else _WORTH_A_THREAD):
                    if absorbing:
                        absorbing.result()
                    absorbing, waiting = thread.submit(waiting.give_to, absorb), _Waiting()
    finally:
        if absorbing:
            absorbing.result()  # A spoilt ledger matters more than a log that could not be read.
    waiting.give_to(absorb)


class _Waiting:
    def __init__(self) -> None:
        self.records = 0
        self._batches = defaultdict[int, list[Batch]](list)
        self._ends: dict[int, int] = {}

    def add(self, read: Inputs) -> None:
        with _decoding:
            batch = batch_of(read)
        self._batches[read.partition].append(replace(batch, records=()))
        self._ends[read.partition] = read.next_offset
        self.records += len(read.offsets)

    def give_to(self, absorb: Absorb) -> None:
        for partition, end in self._ends.items():
            absorb(joined(self._batches.pop(partition)), end)
