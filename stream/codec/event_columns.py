"""Results, voids and fixtures as checked columns."""

import unicodedata
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.codec.fields import Fields
from stream.codec.time_column import plain_times
from stream.columns import matches as columns
from stream.columns.entries import ENTRY, FIXTURE, RESULT, VOID
from stream.columns.faults import name_fault, outcome_faults, plays_itself
from stream.columns.matches import LABELS, MISSING, OUTCOMES, SHOT_COUNTS, UNPLAYED
from stream.columns.strings import StringColumn, concatenate
from stream.events import times
from stream.events.inputs import DEFAULT_POOL, clean_name

_NO_LABEL = StringColumn.of([b""])
_KIND_BY_INITIAL = np.zeros(256, "i1")
_KIND_BY_INITIAL[list(b"rvf")] = RESULT, VOID, FIXTURE
_SIDE_BY_INITIAL = np.full(256, MISSING, "i1")
_SIDE_BY_INITIAL[[ord(name[0]) for name in OUTCOMES]] = range(len(OUTCOMES))
_NO_TIME = (
    "played_at is {!r}, not a date such as 2026-07-19 or a time such as 2026-07-19T19:00:00Z."
)


class EventColumns:
    """Notes the first fault of each event. A void has the fields that it lacks at a default."""

    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self._texts = [_NO_LABEL]
        self.faults: dict[int, str] = {}
        self.matches = matches = columns.blank_matches(fields.count)
        self.entries = entries = np.zeros(fields.count, ENTRY)

        entries["kind"] = _KIND_BY_INITIAL[fields.initials("type")]
        entries["pool"] = self._add_names("pool", DEFAULT_POOL)
        entries["match_id"] = self._add_names("match_id")
        self._add_teams()
        self._add_times()
        for label in LABELS:
            if label in fields.given:
                matches[label] = self._add_names(label, required=False)
        self.texts = concatenate(self._texts)

        for target, default, numeric in (
            (entries, 0, ("sequence", "revision")),
            (matches, 0, ("neutral", "knockout")),
            (matches, MISSING, ("home_score", "away_score", *SHOT_COUNTS)),
        ):
            for field in fields.given.intersection(numeric):
                target[field] = fields.numbers(field, default)
        if "weight" in fields.given:
            matches["weight"] = fields.numbers("weight", 1) + 0.0  # Makes −0.0 the same as 0.0.
        self._add_outcomes()

    def _note(self, field: str, indices: Array, reason_for: Callable[[str], str]) -> None:
        if len(indices):
            values = self._fields.strings(field, indices)
            self.faults = (
                dict(zip(indices.tolist(), map(reason_for, values), strict=True)) | self.faults
            )

    def _add_texts(self, texts: StringColumn) -> Array:
        first = sum(earlier.size for earlier in self._texts)
        self._texts.append(texts)
        return np.arange(first, first + texts.size)

    def _add_names(self, field: str, default: str = "", *, required: bool = True) -> Array:
        plain, others = self._fields.texts(field, default.encode())
        numbers = self._add_texts(plain)
        if len(others):
            numbers[others] = self._add_texts(self._cleaned(field, others, required))
        return numbers

    def _cleaned(self, field: str, indices: Array, required: bool) -> StringColumn:
        names = list(map(str.strip, self._fields.strings(field, indices)))
        texts = StringColumn.split(unicodedata.normalize("NFC", "\n".join([*names, ""])).encode())
        if np.count_nonzero(texts.data < 0x20) == len(names) and all(names):
            return texts
        for at, (index, name) in enumerate(zip(indices.tolist(), names, strict=True)):
            if (required or name) and (fault := name_fault(field, name)):
                self.faults.setdefault(index, fault)
                names[at] = ""
        return StringColumn.of_strings([clean_name(name) for name in names])

    def _add_teams(self) -> None:
        home = self.entries["home"] = self._add_names("home", "home")
        away = self.entries["away"] = self._add_names("away", "away")
        self._texts = [concatenate(self._texts)]
        self._note("home", _find_equal(*self._texts[0], home, away), plays_itself)

    def _add_times(self) -> None:
        texts, _ = self._fields.texts("played_at", times.UNDATED_DAY.encode())
        played_at, others = plain_times(*texts)
        if len(others):
            played_at[others] = _times(self._fields.strings("played_at", others))
        self.matches["played_at"] = played_at
        unusable = (played_at < times.EARLIEST) | (played_at > times.LATEST)
        self._note("played_at", np.flatnonzero(unusable), _NO_TIME.format)

    def _add_outcomes(self) -> None:
        matches, fields = self.matches, self._fields
        home, away = matches["home_score"], matches["away_score"]
        matches["shootout"] = _SIDE_BY_INITIAL[fields.initials("shootout")]
        stated = _SIDE_BY_INITIAL[fields.initials("outcome")]
        played = self.entries["kind"] == RESULT
        outcome = np.where(home == MISSING, stated, columns.outcomes_of(home, away))
        matches["outcome"] = np.where(played, outcome, UNPLAYED)
        for faulty, reason in outcome_faults(home, away, stated, outcome, played):
            for index in np.flatnonzero(faulty).tolist():
                self.faults.setdefault(index, reason)


def _times(texts: list[str]) -> list[int]:
    """A text that is no time comes out later than any that is."""
    different = list(set(texts))
    try:
        parsed = dict(zip(different, times.parse_times(different), strict=True))
    except ValueError:
        parsed = dict.fromkeys(different, times.LATEST + 1)
        for text in different:
            with suppress(ValueError):
                parsed[text] = times.parse_times([text])[0]
    return list(map(parsed.__getitem__, texts))


@kernel
def _find_equal(data: Array, bounds: Array, lefts: Array, rights: Array) -> Array:
    equal = np.empty(len(lefts), np.bool_)
    for i in range(len(equal)):
        at, other, end = bounds[lefts[i]], bounds[rights[i]], bounds[lefts[i] + 1]
        # Each text ends in a newline, so one that is shorter differs before it runs out.
        while at < end and data[at] == data[other]:
            at, other = at + 1, other + 1
        equal[i] = at == end
    return np.flatnonzero(equal)
