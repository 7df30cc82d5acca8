"""Several files' rows as one list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import LABELS, MATCH, MISSING, OUTCOMES, UNPLAYED
from stream.columns.participants import no_lineups
from stream.files.identity import ids_of, keys_of, sequences_of
from stream.files.rows import Rows
from stream.resolve.reports import reports_of


@dataclass(frozen=True)
class Listing:
    matches: Array
    teams: list[str]
    labels: list[str]
    odds: Array | None
    entries: pl.DataFrame
    """For each match: `pool`, `match_id`, `sequence`, `revision`, the `key` that an id was made
    from or null; its `file` and `index` there; and whether that file is `dated`, `has_sequence`
    and `has_revision`."""
    files: Sequence[Rows]
    skipped: int

    def place(self, at: int) -> str:
        return self.files[int(self.entries["file"][at])].place(self.entries["index"][at])

    def take(self, rows: Array, skipped: int = 0) -> "Listing":
        return replace(
            self,
            matches=self.matches.take(rows),
            odds=None if self.odds is None else self.odds[rows],
            entries=self.entries[rows],
            skipped=self.skipped + skipped,
        )

    def describe(self, match: np.void) -> str:
        fields = {name: match[name] for name in MATCH.names or ()}
        return describe(fields | {side: self.teams[match[side]] for side in ("home", "away")})

    def reports(self) -> Array:
        """REPORT records, but for the pools' policies."""
        entries = self.entries
        pools = entries["pool"].rank("dense").to_numpy().astype("i4")
        reports = reports_of(self.matches, pools, no_lineups())
        reports["match_id"] = (
            entries.select(pl.struct("pool", "match_id").hash()).to_series().to_numpy().view("i8")
        )
        reports["source"] = pools * len(self.labels) + self.matches["source"]
        reports["dated"], reports["from_file"] = entries["dated"], True
        reports["arrival"] = self.arrivals()
        return reports

    def arrivals(self) -> Array:
        return (self.entries["file"].cast(pl.Int64) * 2**32 + self.entries["index"]).to_numpy()

    @cached_property
    def times(self) -> Array:
        return np.ascontiguousarray(self.matches["played_at"])


def one_list(files: Sequence[Rows]) -> Listing:
    teams = sorted({team for rows in files for team in rows.teams})
    labels = sorted({label for rows in files for label in rows.labels})
    numbers = [{name: at for at, name in enumerate(names)} for names in (teams, labels)]
    matches = np.concatenate([rows.matches.view("u8") for rows in files]).view(MATCH)
    parts, start = [], 0
    for number, rows in enumerate(files):
        own = matches[start : start + len(rows.matches)]
        start += len(own)
        for fields, names, known in zip(
            (("home", "away"), LABELS), (rows.teams, rows.labels), numbers, strict=True
        ):
            renumbered = np.array([known[name] for name in names], "i4")
            for field in fields:
                own[field] = renumbered[own[field]]
        parts.append(_entries(rows, number))
    entries = pl.concat(parts)
    if entries["match_id"].has_nulls():
        # Dated files may overlap, so each counts its own meetings. Undated ones follow on.
        scope = pl.struct("pool", pl.when("dated").then("file")).rank("dense")
        made = ids_of(entries["key"].fill_null(""), entries.select(scope).to_series().to_numpy())
        entries = entries.with_columns(pl.col("match_id").fill_null(made))
    odds = None
    if any("odds" in rows.columns for rows in files):
        odds = np.concatenate(
            [rows.columns.get("odds", np.full((len(rows.matches), 3), np.nan)) for rows in files]
        )
    return Listing(matches, teams, labels, odds, entries, files, sum(f.skipped for f in files))


def _entries(rows: Rows, number: int) -> pl.DataFrame:
    count = len(rows.matches)
    pools = rows.columns.get("pool", np.zeros(count, "i4"))
    ids = pl.repeat(None, count, dtype=pl.String, eager=True) if rows.ids is None else rows.ids
    keys = ids.clear(count)
    if ids.has_nulls():
        keys = keys_of(rows.matches, rows.teams, None if rows.dated else rows.source)
    sequences = rows.columns.get("sequence")
    return pl.DataFrame(
        {
            "pool": pl.Series(rows.pools).gather(pools),
            "match_id": ids,
            "key": keys.zip_with(ids.is_null(), ids.clear(count)),
            "sequence": sequences_of(rows.matches["played_at"], pools)
            if sequences is None
            else sequences,
            "revision": rows.columns.get("revision", np.zeros(count, "i8")),
            "has_sequence": np.full(count, sequences is not None),
            "has_revision": np.full(count, "revision" in rows.columns),
            "dated": np.full(count, rows.dated),
            "file": np.full(count, number, "i4"),
            "index": np.arange(count, dtype="i4"),
        }
    )


def describe(match: Mapping[str, Any], prefix: str = "") -> str:
    home, away, home_score, away_score, outcome = (
        match[prefix + name] for name in ("home", "away", "home_score", "away_score", "outcome")
    )
    if home_score != MISSING:
        return f"{home} {home_score}-{away_score} {away}"
    return f"{home} v {away} ({'unplayed' if outcome == UNPLAYED else OUTCOMES[outcome]})"
