"""A pool's teams as they stood before its latest results."""

import numpy as np

from stream.accel.compiled import Array
from stream.ledger.appearances import NEVER
from stream.ledger.indexes.links import LINK, link, roots_of
from stream.ledger.indexes.team_columns import cautious_ratings, team_columns
from stream.ledger.ledger import Ledger
from stream.models.settings import Settings


class PastColumns:
    """As `TeamColumns`, from the pool's first `count` results. It costs a few passes over them."""

    def __init__(self, ledger: Ledger, pool: int, count: int) -> None:
        self._ledger, self._pool, self._records = ledger, pool, dict[str, Array]()
        store, now = ledger.store, team_columns(ledger, pool)
        self.teams, self.names, self.name_order = now.teams, now.names, now.name_order
        rows, self._later = np.split(ledger.ratings.timeline.rows_of(pool), [count])
        self.played, self.last_matches = tally_rows(ledger, rows, self.teams)
        self.links = np.zeros(len(store.teams), LINK)
        link(self.links, store.matches, rows, store.lineups)
        self.roots = roots_of(self.links, self.teams)

    def records(self, model: str, places: Array) -> Array:
        return self._every(model).take(places)

    def ratings(self, model: str, caution: float = 0.0) -> Array:
        return cautious_ratings(self._every(model), slice(None), caution)

    def _every(self, model: str) -> Array:
        if model not in self._records:
            ledger, later = self._ledger, self._later[::-1].copy()
            alone = Settings({model: ledger.settings_of(self._pool)[model]})
            self._records |= ledger.ratings.teams_without(alone, self._pool, later)
        return self._records[model]


def tally_rows(ledger: Ledger, rows: Array, teams: Array) -> tuple[Array, Array]:
    """How many of some rows each team is in, and the index of its last, or NEVER."""
    playing, owners = ledger.store.teams_in(rows)
    last = np.full(len(ledger.store.teams), NEVER)
    np.maximum.at(last, playing, owners)
    return np.bincount(playing, minlength=len(last))[teams], last[teams]
