"""Handing each column to at most one field, by its name and its first values."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from stream.files.cells.values import UNREADABLE, flag_in, is_blank
from stream.files.cells.words import plain
from stream.files.layouts.column_names import NUMBERED_FIELDS

_PREFIX = re.compile(
    r"^(?:(?:match|game)(?=home|away|(?:team|player)[12ab])|(?:str|int)(?=home|away|status|league|season|time))"
)
_NUMBER = re.compile(r"[-+]?[\d.,]{0,30}\d(\s*\(\d+\))?")
_ENOUGH = 40
HIDDEN = "-"
Test = Callable[[list[str]], bool]
"""Whether a column's first filled cells suit a field."""


class Claims:
    """The user's choices come first."""

    def __init__(
        self,
        header: Sequence[str],
        named: Mapping[str, int | None],
        sample: Callable[[int], list[str]],
    ) -> None:
        self.header, self.names = header, _with_own_partners(_numbered(_plain_names(header)))
        self.named, self.columns = dict(named), dict[str, int]()
        for field, at in named.items():
            if at is not None and re.fullmatch(NUMBERED_FIELDS, field):
                self.names = [name if name != plain(field) else "" for name in self.names]
                self.names[at] = plain(field)
                del self.named[field]
            elif at is not None:
                self.columns[field] = at
        self._renamed = {named[field] for field in named.keys() - self.named.keys()}
        self.has_numbered_fields = bool(self._renamed)
        self._places: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            self._places.setdefault(name, []).append(at)
        self._sample, self._samples = sample, dict[int, list[str]]()

    def __contains__(self, name: str) -> bool:
        return bool(self._places.get(name))

    def hide(self, places: Iterable[int]) -> None:
        """No name will find these columns."""
        for at in places:
            self._places[self.names[at]].remove(at)
            self.names[at] = HIDDEN
            self._places.setdefault(HIDDEN, []).append(at)

    def hide_the_rest(self) -> None:
        self.hide([at for at in self.unclaimed() if at not in self._renamed])

    def cells(self, at: int) -> list[str]:
        if at not in self._samples:
            self._samples[at] = [cell.strip() for cell in self._sample(at)]
        return self._samples[at]

    def filled(self, at: int) -> list[str]:
        return [cell for cell in self.cells(at) if not is_blank(cell) and cell != self.header[at]]

    def free(self, name: str) -> list[int]:
        return [at for at in self._places.get(name, ()) if at not in self.columns.values()]

    def unclaimed(self) -> list[int]:
        taken = set(self.columns.values())
        return [at for at, name in enumerate(self.names) if at not in taken and name != HIDDEN]

    def choices(self, fields: Sequence[str], names: Iterable[str]) -> Iterator[tuple[int, ...]]:
        """The places for each choice of names that has a free column for every open field."""
        for choice in names:
            found: list[int] = []
            for field, name in zip(fields, choice.split(), strict=True):
                if field in self.columns:
                    found.append(self.columns[field])
                elif name not in self._places or field in self.named:
                    break
                elif free := [at for at in self.free(name) if at not in found]:
                    found.append(free[0])
                else:
                    break
            else:
                yield tuple(found)

    def claim(self, fields: Sequence[str], names: Iterable[str], fits: Test | None = None) -> bool:
        """Takes the first choice whose values fit."""
        if all(field in self.columns for field in fields):
            return True
        for places in self.choices(fields, names):
            if fits is None or all(fits(self.filled(at)) for at in places):
                self.columns |= zip(fields, places, strict=True)
                return True
        return False


def _plain_names(header: Sequence[str]) -> list[str]:
    """pandas and R rename a repeated "PTS" to "PTS.1", and name a column that has no name."""
    names, titles = [], set(header)
    for title in header:
        stem = re.sub(r"(\.\d|_duplicated_\d)$", "", title)
        is_unnamed = re.fullmatch(r"Unnamed: \d+|\.\.\.\d+|_duplicated_\d+", title)
        names.append(
            "" if is_unnamed else _PREFIX.sub("", plain(stem if stem in titles else title))
        )
    return names


def _numbered(names: list[str]) -> list[str]:
    """Player, Score, Player, Score is Player 1, Score 1, Player 2, Score 2."""
    counts, seen = Counter(names), Counter[str]()
    if (sides := max(counts[noun] for noun in ("player", "team", "name"))) < 2:
        return names
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name}{seen[name]}" if name and counts[name] == sides else name)
    return numbered


def _with_own_partners(names: list[str]) -> list[str]:
    """In Winner, Partner, Loser, Partner, each partner belongs to the column before it."""
    for word in ("partner", "teammate"):
        if names.count(word) > 1:
            names = [
                before + name if name == word else name for before, name in pairwise(["", *names])
            ]
    return names


def most(test: Callable[[str], object], share: float = 0.5) -> Test:
    """A column with nothing in it passes."""
    return lambda cells: sum(bool(test(cell)) for cell in cells) >= share * len(cells)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def are_flags(cells: list[str]) -> bool:
    return all(flag_in(cell) != UNREADABLE for cell in cells)


def are_words(cells: list[str]) -> bool:
    """Names, as against numbers, flags or nested values."""
    words = most(lambda cell: not is_number(cell) and not cell.startswith(("[{", "{")))
    return words(cells[:_ENOUGH]) and not (
        cells and {cell.lower() for cell in cells} <= {"true", "false"}
    )
