"""The records that a publish will append, and what its summary says of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import polars as pl

from stream.codec.details import decode_details
from stream.events.inputs import Alias, PoolEvent
from stream.files.records import encode
from stream.publishing.versions import REPORT
from stream.resolve.spellings.evidence import Spelling


@dataclass
class Changes:
    records: list[bytes] = field(default_factory=list)
    pools: list[str] = field(default_factory=list)
    """The pool of each record."""
    counts: Counter[str] = field(default_factory=Counter)
    conflicts: list[str] = field(default_factory=list)
    disputes: list[str] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)
    vanished: list[str] = field(default_factory=list)
    aliases: list[Alias] = field(default_factory=list)
    suggested_aliases: list[Spelling] = field(default_factory=list)
    replaced: list[pl.DataFrame] = field(default_factory=list)
    """The `pool`, `home`, `away` and `sides` of each result that is corrected or voided."""

    def players_replaced(self, pool: str) -> Counter[str]:
        """How many of the log's results each name loses."""
        names = Counter[str]()
        for frame in self.replaced:
            for *pair, text in frame.filter(pool=pool).drop("pool").iter_rows():
                sides = decode_details(text)[0].sides if text else ()
                names.update([name for side in sides for name in side.players] or pair)
        return names

    def put_first(self, events: Sequence[PoolEvent]) -> None:
        """So that no result is rated twice."""
        self.records[:0] = map(msgspec.json.encode, events)
        self.pools[:0] = [event.pool for event in events]

    def put_last(self, events: Sequence[PoolEvent]) -> None:
        self.records += map(msgspec.json.encode, events)
        self.pools += [event.pool for event in events]

    def add_matches(self, frame: pl.DataFrame, *extra: pl.Expr) -> None:
        self.records += encode(frame, *extra)
        self._add_pools(frame["pool"])

    def add_voids(self, frame: pl.DataFrame, *extra: pl.Expr) -> None:
        voids = frame.select(pl.lit("void").alias("type"), *REPORT, "revision", *extra)
        self.records += voids.write_ndjson().encode().split(b"\n")[:-1]
        self._add_pools(frame["pool"])

    def _add_pools(self, pools: pl.Series) -> None:
        for count, pool in pools.rle().struct.unnest().iter_rows() if len(pools) else ():
            self.pools += [pool] * count
