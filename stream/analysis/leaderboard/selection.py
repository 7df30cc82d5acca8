"""One page of a ranking, without sorting the rest."""

from collections.abc import Callable

import numpy as np

from stream.accel.compiled import Array

SAMPLE = 4_000


def ranked_between(
    keys: Array,
    chosen: Array,
    start: int,
    stop: int,
    name_order: Callable[[Array], Array],
    known: float | None = None,
) -> tuple[Array, Array]:
    """The indices and the ranks of the chosen ones at some places, by highest key and then by name.

    Equal keys share a rank. There must be at least `stop` chosen. `name_order` gives different
    numbers for some indices, which sort as their names do. A key that is `known` to be at one of
    the places narrows the search.
    """
    if start >= stop:
        return np.zeros(0, "i8"), np.zeros(0, "i8")
    above, near = _around(keys, chosen, start, stop, known)
    falling, ends = -keys[near], [start - above, stop - 1 - above]
    best, worst = np.partition(falling, ends)[ends]
    place = above + int(np.count_nonzero(falling < best))

    # Very many may tie at either end of the page, and only some of those are on it.
    first = near[falling == best]
    middle = near[(falling > best) & (falling < worst)]
    last = near[falling == worst] if worst > best else near[:0]
    after_first = place + len(first)
    first = _by_name(first, start - place, min(stop, after_first) - place, name_order)
    last = _by_name(last, 0, stop - after_first - len(middle), name_order)
    rest = np.append(middle, last)
    rest = rest[np.lexsort([name_order(rest), -keys[rest]])]
    ranks = after_first + 1 + np.searchsorted(-keys[rest], -keys[rest])
    return np.append(first, rest), np.append(np.full(len(first), place + 1), ranks)


def extremes(keys: Array, chosen: Array) -> tuple[float, float]:
    """The lowest and the highest of the chosen ones, of which there must be some."""
    step = 1 + len(keys) // SAMPLE
    if len(sample := keys[::step][chosen[::step]]):
        chosen = chosen & ((keys <= sample.min()) | (keys >= sample.max()))
    outermost = keys[np.flatnonzero(chosen)]
    return float(outermost.min()), float(outermost.max())


def _by_name(tied: Array, start: int, stop: int, name_order: Callable[[Array], Array]) -> Array:
    if not len(tied):
        return tied
    names = name_order(tied)
    low, high = np.partition(names, [start, stop - 1])[[start, stop - 1]]
    within = np.flatnonzero((names >= low) & (names <= high))
    return np.asarray(tied[within[np.argsort(names[within])]])


def _around(
    keys: Array, chosen: Array, start: int, stop: int, known: float | None
) -> tuple[int, Array]:
    """The indices of some that include those places and their ties, and how many rank above them.

    A sample of the keys says roughly where to look.
    """
    step = len(keys) // SAMPLE
    if step > 1:
        sample = np.sort(keys[::step][chosen[::step]])[::-1]
        margin = 4 + int(4 * (stop / step) ** 0.5)
        high, low = start // step - margin, stop // step + margin
        if known is not None:
            margin = 1 + (stop - start) // step
            high = int(np.count_nonzero(sample > known)) - 1 - margin
            low = int(np.count_nonzero(sample >= known)) + margin
        near, above = chosen & (keys >= sample[low]) if low < len(sample) else chosen, 0
        if 0 <= high < len(sample):
            is_above = chosen & (keys > sample[high])
            near, above = near & ~is_above, int(np.count_nonzero(is_above))
        indices = np.flatnonzero(near)
        if above <= start and above + len(indices) >= stop:
            return above, indices
    return 0, np.flatnonzero(chosen)
