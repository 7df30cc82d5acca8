"""Forecasts and rating changes of matches between sides of players, written from columns."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.codec.json_writer import JsonWriter
from stream.columns.participants import bounds_of, spans_of
from stream.columns.strings import StringColumn
from stream.ledger.store import MatchStore
from stream.models.blend.forecaster import Blend
from stream.models.contract import PROBABILITIES
from stream.models.loops import Outputs
from stream.models.registry import model_of
from stream.models.settings import Settings

PART_BYTES = 900_000
"""A longer list is split over several events, to stay under a broker's default limit of 1 MB."""
NO_MODEL = "base-rates"
"""Gives every side the same chance, in a pool none of whose voting models rates sides."""


class Events(NamedTuple):
    values: StringColumn
    owners: Array
    """The index of each one's match. A large match has several."""


class SideEvents:
    """For some rows that all have lineups. `heads` are their events' first fields, as JSON."""

    def __init__(
        self,
        store: MatchStore,
        settings: Settings,
        rows: Array,
        heads: StringColumn,
        outputs: dict[str, Outputs],
    ) -> None:
        self._store, self._settings, self._heads = store, settings, heads
        self._outputs = {n: outputs[n] for n in settings if model_of(settings[n]).rates_sides}
        indices, sizes = spans_of(store.lineups, store.matches["lineup"][rows])
        self._bounds = bounds_of(sizes)
        players = store.lineups.participants.take(indices)
        self._names = store.team_names.texts.take(store.counts_as[players["named"]], escape=True)
        is_first = np.diff(players["side"], prepend=-1) != 0
        self._side_starts = np.flatnonzero(is_first)

    def changes(self) -> Events:
        writer, moves, cells = JsonWriter(), [], []
        names = writer.texts(self._names)
        for model, (_, players) in self._outputs.items():
            moves.append(f'{{"team":"%s","model":"{model}","before":%s,"after":%s}}')
            cells += [names, writer.numbers(players["before"]), writer.numbers(players["after"])]
        if not moves:
            count = self._heads.size
            template = '{"type":"rating-changed",%s,"cause":"result","changes":[]}'
            return Events(writer.render(template, [writer.texts(self._heads)]), np.arange(count))
        items = writer.render(",".join(moves), cells)
        template = '{"type":"rating-changed",%s,"cause":"result"%s,"changes":[%s]}'
        return _in_parts(template, self._heads, items, self._bounds)

    def forecasts(self, stage: str) -> Events:
        starts, model = self._side_starts, Blend(self._settings).for_sides
        bounds = np.searchsorted(starts, self._bounds)
        counts = np.diff(bounds)
        if model in self._outputs:
            matches, players = self._outputs[model]
            p_win, place = (players[field][starts] for field in ("p_win", "expected_place"))
            chances = np.stack([matches[p] for p in PROBABILITIES], axis=1)
        else:
            model, chances = NO_MODEL, np.tile([0.5, 0.0, 0.5], (len(counts), 1))
            p_win, place = np.repeat(1 / counts, counts), np.repeat((counts + 1) / 2, counts)

        writer = JsonWriter()
        quoted = writer.render('"%s"', [writer.texts(self._names)])
        cells = [writer.texts(_joined(quoted, np.append(starts, quoted.size)))]
        cells += map(writer.numbers, (p_win, place))
        sides = writer.render('{"players":[%s],"p_win":%s,"expected_place":%s}', cells)
        heads = self._with_chances(stage, model, chances, counts == 2)
        return _in_parts('{"type":"forecast",%s%s,"sides":[%s]}', heads, sides, bounds)

    def _with_chances(self, stage: str, model: str, chances: Array, has_two: Array) -> StringColumn:
        """Only a match of two sides has chances of a win, a draw and a loss."""
        writer, by_model = JsonWriter(), []
        heads = writer.texts(self._heads)
        cells = [heads, *writer.numbers(chances).T]
        for name, (matches, _) in self._outputs.items():
            fields = model_of(self._settings[name]).published(played=stage == "played")
            by_model.append(f'"{name}":{{' + ",".join(f'"{f}":%s' for f in fields) + "}")
            cells += [writer.numbers(matches[field]) for field in fields]
        start = f'%s,"stage":"{stage}","model":"{model}"'
        three = ",".join(f'"{p}":%s' for p in PROBABILITIES)
        two = writer.render(f'{start},{three},"models":{{{",".join(by_model)}}}', cells)
        if has_two.all():
            return two
        many = writer.render(start + ',"models":{}', [heads])
        return writer.render("%s", [np.where(has_two, writer.texts(two), writer.texts(many))])


def _joined(items: StringColumn, bounds: Array) -> StringColumn:
    """One text for each span of the items, with commas between them. The items are used up."""
    items.data[items.bounds[1:] - 1] = ord(",")
    return StringColumn(items.data, items.bounds[bounds])


def _in_parts(template: str, heads: StringColumn, items: StringColumn, bounds: Array) -> Events:
    """The template's holes are a match's head, the number of the part if any, and its items."""
    cuts, labels = [], dict[int, list[str]]()
    for match in np.flatnonzero(np.diff(items.bounds[bounds]) > PART_BYTES).tolist():
        first, end = bounds[match : match + 2]
        starts = [first]
        while starts[-1] < end:
            fits = np.searchsorted(items.bounds, items.bounds[starts[-1]] + PART_BYTES, "right")
            starts.append(max(fits - 1, starts[-1] + 1))
        cuts += starts[1:-1]
        labels[match] = [f',"part":{n},"parts":{len(starts) - 1}' for n in range(1, len(starts))]
    spans = np.sort(np.append(bounds, cuts)).astype("i8") if cuts else bounds
    owners = np.searchsorted(bounds, spans[:-1], "right") - 1

    writer = JsonWriter()
    texts = writer.texts(StringColumn.of_strings(["", *(t for of in labels.values() for t in of)]))
    parts = np.full(len(owners), texts[0])
    parts[np.isin(owners, list(labels))] = texts[1:]
    cells = [writer.texts(heads)[owners], parts, writer.texts(_joined(items, spans))]
    return Events(writer.render(template, cells), owners)
