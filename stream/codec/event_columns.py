"""Events about matches, as checked columns."""

import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.codec.details import (
    Details,
    checked_labels,
    checked_sides,
    encode_details,
    ending_of,
    is_singles,
)
from stream.codec.fields import Fields
from stream.columns.entries import (
    ANY_VERSION,
    CALLED_OFF,
    ENTRY,
    EXTRAS,
    FIXTURE,
    LIVE,
    RESULT,
    UNDATED_SEQUENCES,
    VOID,
)
from stream.columns.faults import name_fault, outcome_faults, plays_itself
from stream.columns.interner import Interner
from stream.columns.matches import (
    LABELS,
    MISSING,
    OUTCOMES,
    SHOT_COUNTS,
    UNPLAYED,
    blank_matches,
    outcomes_of,
)
from stream.columns.strings import StringColumn, concatenate
from stream.errors import RatingsError
from stream.events import statuses, times
from stream.events.inputs import DEFAULT_POOL, Side, clean_name
from stream.events.time_parser import NO_TIME, parse_column

_NO_LABEL = StringColumn.of([b""])
_KIND_BY_INITIAL = np.zeros(256, "i1")
_KIND_BY_INITIAL[list(b"rvfl")] = RESULT, VOID, FIXTURE, LIVE
_SIDE_BY_INITIAL = np.full(256, MISSING, "i1")
_SIDE_BY_INITIAL[[ord(name[0]) for name in OUTCOMES]] = range(len(OUTCOMES))
_NOT_A_TIME = (
    "played_at is {!r}, not a date such as 2026-07-19 or a time such as 2026-07-19T19:00:00Z."
)


class EventColumns:
    """Notes the first fault of each event. A void has the fields that it lacks at a default."""

    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self._texts = [_NO_LABEL]
        self.faults: dict[int, str] = {}
        self.matches = matches = blank_matches(fields.count)
        self.entries = entries = np.zeros(fields.count, ENTRY)
        self.extras = extras = np.zeros(fields.count, EXTRAS)
        self._stated = _SIDE_BY_INITIAL[fields.initials("outcome")]
        extras["if_version"], extras["minute"] = ANY_VERSION, np.nan

        for target, default, numeric in (
            (entries, 0, ("sequence", "revision", "by_hand")),
            (matches, 0, ("neutral", "knockout")),
            (matches, MISSING, ("home_score", "away_score", *SHOT_COUNTS)),
            (extras, ANY_VERSION, ("if_version",)),
            (extras, np.nan, ("minute",)),
        ):
            for field in fields.given.intersection(numeric):
                target[field] = fields.numbers(field, default)
        if "weight" in fields.given:
            matches["weight"] = fields.numbers("weight", 1) + 0.0  # Makes −0.0 the same as 0.0.

        entries["kind"] = _KIND_BY_INITIAL[fields.initials("type")]
        if "status" in fields.given:
            self._read_statuses()
        entries["pool"] = self._add_names("pool", DEFAULT_POOL)
        entries["match_id"] = self._add_names("match_id")
        self._add_teams()
        if fields.given & {"sides", "labels", "numbers"}:
            self._add_details()
        if "published_as" in fields.given:
            self._add_publishers()
        self._add_times()
        for label in LABELS:
            if label in fields.given:
                matches[label] = self._add_names(label, required=False)
        self.texts = concatenate(self._texts)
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

    def _distinct(self, field: str) -> tuple[list[str], Array]:
        """A field's different values, and each event's index among them."""
        plain, others = self._fields.texts(field)
        distinct, indices = Interner(), np.arange(plain.size)
        codes = distinct.intern(plain, indices, np.zeros_like(indices))
        values = {value: code for code, value in enumerate(distinct.texts.strings())}
        if len(others):
            strings = self._fields.strings(field, others)
            codes[others] = [values.setdefault(value, len(values)) for value in strings]
        return list(values), codes

    def _read_statuses(self) -> None:
        values, codes = self._distinct("status")
        keys = list(map(statuses.status_key, values))
        for words, kind in (
            (statuses.UNFINISHED, LIVE),
            (statuses.NOT_STARTED, FIXTURE),
            (statuses.CALLED_OFF, CALLED_OFF),
        ):
            chosen = np.array([key in words for key in keys])[codes]
            self.entries["kind"][chosen] = kind
            for score in ("home_score", "away_score"):
                scores = self.matches[score]
                scores[chosen] = np.maximum(scores[chosen], 0) if kind == LIVE else MISSING
            self._stated[chosen] = MISSING

    def _add_teams(self) -> None:
        fields, entries = self._fields, self.entries
        home = entries["home"] = self._add_names("home", "home")
        away = entries["away"] = self._add_names("away", "away")
        self._texts = [concatenate(self._texts)]
        self._note("home", _find_equal(*self._texts[0].buffers, home, away), plays_itself)
        needs_teams = (entries["kind"] != VOID) & ~fields.having("sides")
        for side in ("home", "away"):
            self._refuse(
                needs_teams & ~fields.having(side),
                f"The event is not valid: it is missing `{side}`, and has no `sides`.",
            )

    def _refuse(self, faulty: Array, reason: str) -> None:
        for index in np.flatnonzero(faulty).tolist():
            self.faults.setdefault(index, reason)

    def _given(self, field: str, kind: object) -> dict[int, Any]:
        indices = np.flatnonzero(self._fields.having(field))
        return dict(zip(indices.tolist(), self._fields.values(field, indices, kind), strict=True))

    def _add_details(self) -> None:
        sides = self._add_sides() if "sides" in self._fields.given else {}
        labels = self._given("labels", Any)
        numbers = self._given("numbers", dict[str, tuple[float, float]])
        texts = {
            index: encode_details(
                Details(
                    sides.get(index, []),
                    checked_labels(labels[index]) if index in labels else {},
                    {clean_name(name): pair for name, pair in numbers.get(index, {}).items()},
                )
            )
            for index in sides.keys() | labels.keys() | numbers.keys()
        }
        texts = {index: text for index, text in texts.items() if text != b"{}"}
        self.entries["details"][list(texts)] = self._add_texts(StringColumn.of([*texts.values()]))
        self.matches["lineup"][list(sides)] = 1  # A store gives each its own number.

    def _add_sides(self) -> dict[int, list[Side]]:
        """Returns those that are not one player against another."""
        fields, kinds, checked = self._fields, self.entries["kind"], {}
        sided = fields.having("sides")
        for field in ("home", "away", "home_score", "away_score", "outcome", "shootout"):
            self._refuse(sided & fields.having(field), f"It has both `sides` and `{field}`.")
        self._refuse(sided & (kinds == LIVE), "A match in play needs `home` and `away`.")
        played = (kinds == RESULT).tolist()
        for index, sides in self._given("sides", list[Side]).items():
            try:
                checked[index] = checked_sides(sides, played=played[index])
            except RatingsError as error:
                self.faults.setdefault(index, str(error))
        if indices := list(checked):
            for number, side in enumerate(("home", "away")):
                firsts = [sides[number].players[0] for sides in checked.values()]
                self.entries[side][indices] = self._add_texts(StringColumn.of_strings(firsts))
            endings = np.array([ending_of(sides) for sides in checked.values()]).T
            self.matches["home_score"][indices], self.matches["away_score"][indices] = endings[:2]
            self._stated[indices] = endings[2]
            self.matches["neutral"][indices] = fields.numbers("neutral", 1)[indices]
        return {index: sides for index, sides in checked.items() if not is_singles(sides)}

    def _add_publishers(self) -> None:
        """A mark names its revision, so a copy at another revision has no publisher."""
        marks, codes = self._distinct("published_as")
        parts = [mark.rpartition("@") for mark in marks]
        revisions = np.array([int(n) if at and _is_revision(n) else -1 for _, at, n in parts])
        names = [f"{name}@".replace("\n", " ") for name, _, _ in parts]
        publishers = self._add_texts(StringColumn.of_strings(names))[codes]
        self.entries["publisher"] = publishers * (revisions[codes] == self.entries["revision"])

    def _times(self, field: str, default: str) -> tuple[Array, Array]:
        texts, others = self._fields.texts(field, default.encode())
        parsed, timed = parse_column(*texts.buffers)
        if len(others):
            odd = [text.replace("\n", " ") for text in self._fields.strings(field, others)]
            parsed[others], timed[others] = parse_column(*StringColumn.of_strings(odd).buffers)
        return parsed, timed

    def _add_times(self) -> None:
        played_at, self.matches["timed"] = self._times("played_at", times.UNDATED_DAY)
        self.matches["played_at"] = played_at
        self._note("played_at", np.flatnonzero(played_at == NO_TIME), _NOT_A_TIME.format)
        sequences, (low, high) = self.entries["sequence"], UNDATED_SEQUENCES
        borrowed = (self.entries["publisher"] > 0) & (low <= sequences) & (sequences < high)
        self.entries["dated"] = (played_at != 0) & ~borrowed
        stamped = "recorded_at" in self._fields.given
        self.recorded_at = self._times("recorded_at", "")[0] if stamped else np.zeros(0, "i8")

    def _add_outcomes(self) -> None:
        matches, stated = self.matches, self._stated
        home, away = matches["home_score"], matches["away_score"]
        matches["shootout"] = _SIDE_BY_INITIAL[self._fields.initials("shootout")]
        played = self.entries["kind"] == RESULT
        outcome = np.where(home == MISSING, stated, outcomes_of(home, away))
        matches["outcome"] = np.where(played, outcome, UNPLAYED)
        for faulty, reason in outcome_faults(home, away, stated, outcome, played):
            self._refuse(faulty, reason)


def _is_revision(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 18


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
