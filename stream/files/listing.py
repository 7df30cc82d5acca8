"""Several files' rows as one list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.codec.details import decode_details
from stream.columns.annotations import LabelColumn, OwnLabels, PairedNumbers
from stream.columns.matches import LABELS, MATCH, MISSING, OUTCOMES, UNPLAYED
from stream.columns.participants import PARTICIPANT, Lineups, no_lineups
from stream.files.details import detail_columns, details_of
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
    lineups: Lineups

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
        details = details_of(np.array([match]), self.teams, self.lineups, {}, {})
        fields["sides"] = detail_columns(*details)[0].item()
        return describe(fields | {side: self.teams[match[side]] for side in ("home", "away")})

    def annotations(self, *, published: bool = False) -> tuple[OwnLabels, PairedNumbers]:
        """The files' unused columns, by indices of `matches`. A file that lacks one has blanks."""
        chosen = [rows.published() if published else None for rows in self.files]

        def names(field: str) -> dict[str, None]:
            each = zip(self.files, chosen, strict=True)
            return {
                n: None
                for rows, only in each
                for n in getattr(rows, field)
                if only is None or n in only
            }

        return (
            {name: partial(self._labels, name) for name in names("own_labels")},
            {name: partial(self._numbers, name) for name in names("paired_numbers")},
        )

    def _by_file(self, indices: Array) -> Iterator[tuple[Rows, Array, Array]]:
        files, places = (self.entries[name].to_numpy()[indices] for name in ("file", "index"))
        for number, rows in enumerate(self.files):
            yield rows, files == number, rows.file_rows(places[files == number])

    def _labels(self, name: str, indices: Array) -> LabelColumn:
        codes, texts = np.zeros(len(indices), "i4"), {"": 0}
        for rows, own, file_rows in self._by_file(indices):
            if name in rows.own_labels:
                column = rows.own_labels[name](file_rows)
                numbers = [texts.setdefault(text, len(texts)) for text in column.texts]
                codes[own] = np.array(numbers)[column.codes]
        return LabelColumn(codes, list(texts))

    def _numbers(self, name: str, indices: Array) -> Array:
        pairs = np.full((len(indices), 2), np.nan)
        for rows, own, file_rows in self._by_file(indices):
            if name in rows.paired_numbers:
                pairs[own] = rows.paired_numbers[name](file_rows)
        return pairs

    def reports(self) -> Array:
        """REPORT records, but for the pools' policies."""
        entries = self.entries
        pools = entries["pool"].rank("dense").to_numpy().astype("i4")
        reports = reports_of(self.matches, pools, self.lineups)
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
    parts, start, lineups = [], 0, [no_lineups()]
    for number, rows in enumerate(files):
        own = matches[start : start + len(rows.matches)]
        start += len(own)
        for fields, names, known in zip(
            (("home", "away"), LABELS), (rows.teams, rows.labels), numbers, strict=True
        ):
            renumbered = np.array([known[name] for name in names], "i4")
            for field in fields:
                own[field] = renumbered[own[field]]
        if rows.lineups:
            own["lineup"][own["lineup"] > 0] += sum(len(each.bounds) - 2 for each in lineups)
            lineups.append(
                with_teams(rows.lineups, np.array([numbers[0][name] for name in rows.teams]))
            )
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
    sizes = np.concatenate([np.diff(each.bounds[1:]) for each in lineups])
    participants = np.concatenate([each.participants for each in lineups], dtype=PARTICIPANT)
    joined = Lineups(participants, np.concatenate([[0, 0], np.cumsum(sizes)]).astype("i8"))
    return Listing(
        matches, teams, labels, odds, entries, files, sum(f.skipped for f in files), joined
    )


def with_teams(lineups: Lineups, numbers: Array) -> Lineups:
    """A copy whose players have new numbers."""
    participants = lineups.participants.copy()
    participants["team"] = participants["named"] = numbers[participants["team"]]
    return Lineups(participants, lineups.bounds)


def _entries(rows: Rows, number: int) -> pl.DataFrame:
    count = len(rows.matches)
    pools = rows.columns.get("pool", np.zeros(count, "i4"))
    ids = pl.repeat(None, count, dtype=pl.String, eager=True) if rows.ids is None else rows.ids
    keys = ids.clear(count)
    if ids.has_nulls():
        keys = keys_of(rows.matches, rows.teams, None if rows.dated else rows.source, rows.lineups)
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
    if text := match.get(prefix + "sides"):
        sides = sorted(decode_details(text)[0].sides, key=lambda side: side.place or 0)
        listed = (
            f"{side.place or '-'}. {' + '.join(side.players[:6])}"
            + ("" if side.score is None else f" ({side.score:g})")
            for side in sides[:6]
        )
        return ", ".join(listed) + ", …" * bool(sides[6:])
    home, away, home_score, away_score, outcome = (
        match[prefix + name] for name in ("home", "away", "home_score", "away_score", "outcome")
    )
    if home_score != MISSING:
        return f"{home} {home_score}-{away_score} {away}"
    return f"{home} v {away} ({'unplayed' if outcome == UNPLAYED else OUTCOMES[outcome]})"
