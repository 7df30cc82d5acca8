"""A file's other columns, as labels and paired numbers. None is read until it is asked for."""

import re
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from stream.accel.compiled import Array
from stream.columns.annotations import LabelColumn, OwnLabels, PairedNumbers
from stream.errors import RatingsError, UnknownNameError
from stream.events.limits import MAX_LABELS
from stream.files.cells.words import plain
from stream.files.fields.columns import Fields, numbers_in
from stream.files.formats.grid import Cells, Grid
from stream.files.options import ReadOptions, text_fault

_LABEL_BYTES = 40
"""About what holding one takes, beside its name and its text."""


def annotations_of(
    fields: Fields, swapped: Array
) -> tuple[OwnLabels, PairedNumbers, Callable[[], set[str]]]:
    """Each takes rows of the grid. Numbers are paired by names such as words_a and words_b."""
    grid, sides = fields.grid, fields.layout.sides
    places = {grid.header[at].strip(): at for at in reversed(fields.unused_places())}
    places = {title: places[title] for title in reversed(places) if title}
    labels = {
        title: partial(_labels, cache(partial(_cells, grid, at))) for title, at in places.items()
    }
    by_name = {plain(title): at for title, at in places.items()}
    ends = [sides[:2], ("home", "away"), ("left", "right"), ("a", "b"), ("1", "2"), ("x", "y")]
    turned = None if fields.rows is not None or not swapped.any() else swapped
    numbers: dict[str, Callable[[Array], Array]] = {}
    paired = set[int]()
    for title, at in places.items():
        for first, second in ends:
            if found := re.fullmatch(
                rf"(.+?)[\W_]+{first}|{first}[\W_]+(.+)|(.+\D){first}(?<=\d)", title, re.I
            ):
                stem = found[1] or found[2] or found[3]
                name = second + plain(stem) if found[2] else plain(stem) + second
                if name in by_name:
                    paired |= {at, by_name[name]}
                    numbers.setdefault(stem, partial(_numbers, grid, (at, by_name[name]), turned))
    alone = [title for title, at in places.items() if at not in paired]
    wanted = fields.reading.labels
    if wanted is None:
        fitting = [*alone, *numbers] if fields.layout.is_arena else []
        return (
            labels,
            numbers,
            partial(_publishable, grid, fields.reading, fitting, labels, is_asked=False),
        )
    for name in (wanted := [wanted] if isinstance(wanted, str) else list(filter(None, wanted))):
        if name not in labels and name not in numbers:
            raise UnknownNameError(
                f"unused column in {grid.name} called", name, [*labels, *numbers]
            )
    return (
        labels,
        numbers,
        partial(_publishable, grid, fields.reading, wanted, labels, is_asked=True),
    )


def _publishable(
    grid: Grid, reading: ReadOptions, names: list[str], labels: OwnLabels, *, is_asked: bool
) -> set[str]:
    """An event has room for a category or a voter, but not for a conversation."""
    kept: list[str] = []
    size = 0
    for name in names:
        texts = labels[name](np.zeros(0, "i8")).texts[1:] if name in labels else []
        faults = filter(None, (text_fault(name, text) for text in (name, *texts)))
        fault = (
            f"There is room for {MAX_LABELS}." if len(kept) == MAX_LABELS else next(faults, None)
        )
        if fault and is_asked:
            raise RatingsError(f'{grid.name}: "{name}" cannot be published as a label. {fault}')
        if not fault:
            kept.append(name)
            size += grid.rows * (len(name) + _LABEL_BYTES + max(map(len, texts), default=0))
            reading.check_size(f"{grid.name}, with its labels,", size=size)
    return set(kept)


def _cells(grid: Grid, at: int) -> LabelColumn:
    cells = Cells.of(grid.read([at])[0])
    texts = sorted({"", *cells.used()})
    numbers = {text: code for code, text in enumerate(texts)}
    return LabelColumn(cells.spread([numbers.get(text, 0) for text in cells.texts], "i4"), texts)


def _labels(column: Callable[[], LabelColumn], rows: Array) -> LabelColumn:
    codes, texts = column()
    return LabelColumn(codes[rows], texts)


def _numbers(grid: Grid, places: tuple[int, int], swapped: Array | None, rows: Array) -> Array:
    pairs = np.column_stack([numbers_in(column)[rows] for column in grid.read(places)])
    return pairs if swapped is None else np.where(swapped[rows, None], pairs[:, ::-1], pairs)
