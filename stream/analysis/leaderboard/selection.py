"""One page of a ranking, without sorting the rest."""

from collections.abc import Callable, Iterator
from heapq import nsmallest

import numpy as np

from stream.accel.compiled import Array

SAMPLE = 4_000


def ranked_between(
    keys: Array, chosen: Array, start: int, stop: int, name_of: Callable[[int], str]
) -> Iterator[tuple[int, int]]:
    """The index and the rank of the chosen ones at some places, by highest key and then by name.

    Equal keys share a rank. There must be at least `stop` chosen.
    """
    if start >= stop:
        return
    above, near = _around(keys, chosen, start, stop)
    falling, ends = -keys[near], [start - above, stop - 1 - above]
    best, worst = np.partition(falling, ends)[ends]
    place, within = above + int((falling < best).sum()), (falling >= best) & (falling <= worst)
    near, falling = near[within], falling[within]
    order = np.argsort(falling, kind="stable")
    near, counts = near[order], np.unique(falling, return_counts=True)[1]
    at = 0
    for count in counts.tolist():
        tied = near[at : at + count].tolist()
        tied = nsmallest(stop - place, tied, name_of) if count > 1 else tied
        for index in tied[max(0, start - place) :]:
            yield index, place + 1
        at, place = at + count, place + count


def _around(keys: Array, chosen: Array, start: int, stop: int) -> tuple[int, Array]:
    """The indices of some that include those places and their ties, and how many rank above them.

    A sample of the keys says roughly where to look.
    """
    step = len(keys) // SAMPLE
    if step > 1:
        sample = np.sort(keys[::step][chosen[::step]])[::-1]
        margin = 4 + int(4 * (stop / step) ** 0.5)
        high, low = start // step - margin, stop // step + margin
        near, above = chosen & (keys >= sample[low]) if low < len(sample) else chosen, 0
        if 0 <= high < len(sample):
            is_above = chosen & (keys > sample[high])
            near, above = near & ~is_above, int(np.count_nonzero(is_above))
        indices = np.flatnonzero(near)
        if above <= start and above + len(indices) >= stop:
            return above, indices
    return 0, np.flatnonzero(chosen)
