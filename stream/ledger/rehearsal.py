"""What a ledger would make of some events, found without changing it."""

from collections import Counter
from copy import deepcopy

import numpy as np

from stream.codec.batch import Batch
from stream.columns.entries import FIXTURE, RESULT, VOID
from stream.ledger.ledger import Ledger


class Rehearsal(Ledger):
    """Accepts and rejects as the ledger it copies would, but rates nothing."""

    def __init__(self, ledger: Ledger) -> None:
        self.store, self.rules = deepcopy((ledger.store, ledger.rules))
        self._kinds_before = self.store.entries["kind"].copy()
        self._accepted = [np.zeros(0, "i4")]
        self._repeats = 0

    def absorb(self, batch: Batch) -> dict[int, str]:
        admitted = self._admit(batch)
        self._accepted.append(admitted.accepted)
        rejected = np.isin(batch.positions, list(admitted.rejections)).sum()
        self._repeats += len(batch.positions) - len(admitted.accepted) - int(rejected)
        return admitted.rejections

    def effects(self) -> Counter[str]:
        """How many matches are new, corrected, voided or fixtures; and events that repeat."""
        rows = np.unique(np.concatenate(self._accepted))
        kinds = self.store.entries["kind"][rows]
        had_result = np.isin(rows, np.flatnonzero(self._kinds_before == RESULT))
        return Counter(
            new=int(((kinds == RESULT) & ~had_result).sum()),
            corrected=int(((kinds == RESULT) & had_result).sum()),
            voided=int((kinds == VOID).sum()),
            fixtures=int((kinds == FIXTURE).sum()),
            unchanged=self._repeats,
        )
