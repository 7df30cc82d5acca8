"""Sides, labels and paired numbers as the JSON that events have, in the ledger's own spelling."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.codec.details import Details, encode_details
from stream.columns.annotations import OwnLabels, PairedNumbers
from stream.columns.matches import MISSING, UNPLAYED
from stream.columns.participants import Lineups, spans_of
from stream.events.inputs import Side, clean_name

DETAILS = ("sides", "annotations")


def detail_columns(details: Sequence[Details], codes: Array) -> list[pl.Series]:
    """Each of DETAILS as an object's text, or "" where there is none."""
    parts = (
        [Details(sides=each.sides) for each in details],
        [Details(labels=each.labels, numbers=each.numbers) for each in details],
    )
    return [
        pl.Series(name, [encode_details(each).decode() for each in part], pl.String)
        .replace("{}", "")
        .gather(codes)
        for name, part in zip(DETAILS, parts, strict=True)
    ]


def details_of(
    matches: Array, teams: list[str], lineups: Lineups, labels: OwnLabels, numbers: PairedNumbers
) -> tuple[list[Details], Array]:
    """Those that there are, after an empty one; and each match's."""
    is_annotated = (matches["outcome"] != UNPLAYED) & bool(labels or numbers)
    rows = np.flatnonzero(is_annotated | (matches["lineup"] > 0))
    codes = np.zeros(len(matches), "u4")
    codes[rows] = 1 + np.arange(len(rows))
    details = [Details(sides, {}, {}) for sides in _sides(matches["lineup"][rows], teams, lineups)]
    annotated = [each for each, is_so in zip(details, is_annotated[rows], strict=True) if is_so]
    for name, read in labels.items():
        column = read(np.flatnonzero(is_annotated))
        texts = list(map(clean_name, column.texts))
        for each, code in zip(annotated, column.codes.tolist(), strict=True):
            if texts[code]:
                each.labels[name] = texts[code]
    for name, read_pairs in numbers.items():
        pairs = read_pairs(np.flatnonzero(is_annotated))
        for at in np.flatnonzero(np.isfinite(pairs).all(axis=1)).tolist():
            annotated[at].numbers[name] = tuple(pairs[at].tolist())
    return [Details(), *details], codes


def _sides(numbers: Array, teams: list[str], lineups: Lineups) -> list[list[Side]]:
    indices, sizes = spans_of(lineups, numbers)
    players, matches = lineups.participants.take(indices), np.arange(len(sizes)).repeat(sizes)
    starts = np.flatnonzero(np.diff(players["side"], prepend=-1) | np.diff(matches, prepend=-1))
    names, shares = [teams[team] for team in players["team"].tolist()], players["share"].tolist()
    found: list[list[Side]] = [[] for _ in sizes]
    for start, end, match, (place, score) in zip(
        starts.tolist(),
        [*starts[1:].tolist(), len(players)],
        matches[starts].tolist(),
        players[["place", "score"]][starts].tolist(),
        strict=False,
    ):
        own = shares[start:end]
        result = None if place == MISSING else place, None if score != score else score + 0.0
        found[match].append(Side(names[start:end], *result, own if min(own) < 1 else None))
    return found
