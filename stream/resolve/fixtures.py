"""Which fixtures and matches in play are still to be settled."""

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import UNPLAYED
from stream.resolve.joining import Joining
from stream.resolve.versions import firsts


def open_fixtures(reports: Array, first: Array, closed: Array) -> Array:
    """The indices of the fixtures to show: one for each match that has no result.

    `reports` holds fixtures and results in order of source, and `first` the results' groups.
    Sources' fixtures of one match are joined, and a result settles at most one match. `closed`
    marks the fixtures that their own ids have settled.
    """
    unplayed = reports["outcome"] == UNPLAYED
    kinds = np.where(unplayed, reports["source"] + 1, 0)  # Results are joined already.
    # A result whose own fixture is closed must take that one, and leave the others open.
    first = Joining(reports, kinds=kinds).joined(first, urgent=closed)
    settled = np.zeros(len(reports), bool)
    settled[first[closed | ~unplayed]] = True
    preferred = np.lexsort([~reports["timed"], reports["trust"]])
    shown = firsts(preferred[~settled[first[preferred]]], first, len(reports))
    return np.sort(shown[shown >= 0])


def finished_elsewhere(results: Array, owners: Array, in_play: Array) -> Array:
    """Whether each match in play has another source's result. `owners` is as for `Joining`."""
    count = len(results) + len(in_play)
    owners = np.append(owners, np.arange(len(results), count))
    first = Joining(np.concatenate([results, in_play]), owners).joined(np.arange(count, dtype="i4"))
    finished: Array = first[len(results) :] < len(results)
    return finished
