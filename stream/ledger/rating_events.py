"""Forecasts, rating changes and table rows, written from the models' columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.codec.json_writer import JsonWriter
from stream.columns.strings import StringColumn
from stream.ledger.outbox import CHANGES, FORECASTS, TABLE, Outbox
from stream.ledger.store import MatchStore
from stream.models.contract import MOVEMENTS, PROBABILITIES
from stream.models.loops import Outputs
from stream.models.registry import model_of
from stream.models.settings import Settings, voting


def add_matches(
    outbox: Outbox,
    store: MatchStore,
    settings: Settings,
    rows: Array,
    offsets: Array,
    outputs: dict[str, Outputs],
    stage: str,
) -> None:
    """A forecast for each row and, if they have been played, what each moved."""
    if not outputs:
        return
    by_match = {name: found.matches for name, found in outputs.items()}
    writer, pools = JsonWriter(), store.entries["pool"][rows]
    keys = store.pool_names.texts.take(pools)
    heading = [writer.strings(store.pool_names.texts, pools), writer.numbers(offsets)]
    match_id = writer.strings(store.ids.texts, rows)
    home, away = (
        writer.strings(store.team_names.texts, store.matches[side][rows])
        for side in ("home", "away")
    )
    model_names = writer.texts(StringColumn.of_strings(list(by_match)))
    cells = {
        m: _published_cells(writer, settings[m], found, stage) for m, found in by_match.items()
    }

    if stage == "played":
        moves, move_cells = [], []
        for model, of in cells.items():
            for side, team in (("home", home), ("away", away)):
                moves.append(f'{{"team":"%s","model":"{model}","before":%s,"after":%s}}')
                move_cells += [team, of.pop(f"{side}_before"), of.pop(f"{side}_after")]
        template = (
            '{"type":"rating-changed","pool":"%s","offset":%s,"cause":"result",'
            f'"match_id":"%s","changes":[{",".join(moves)}]}}'
        )
        changes = writer.render(template, [*heading, match_id, *move_cells])
        outbox.add_records(CHANGES, keys, changes)

    best = best_models({name: by_match[name] for name in voting(settings)})
    top = [np.choose(best, [of[p] for of in cells.values()]) for p in PROBABILITIES]
    by_model = ",".join(f'"{model}":{_object_of(of)}' for model, of in cells.items())
    template = (
        f'{{"type":"forecast","pool":"%s","offset":%s,"stage":"{stage}","match_id":"%s",'
        '"home":"%s","away":"%s","p_home":%s,"p_draw":%s,"p_away":%s,"model":"%s",'
        f'"models":{{{by_model}}}}}'
    )
    details = [cell for of in cells.values() for cell in of.values()]
    forecasts = writer.render(
        template, [*heading, match_id, home, away, *top, model_names[best], *details]
    )
    outbox.add_records(FORECASTS, keys, forecasts)


def add_table_rows(
    outbox: Outbox, store: MatchStore, teams: Array, states: dict[str, Array]
) -> None:
    """`states` holds each model's record of each team."""
    if not states:
        return
    writer, pools = JsonWriter(), store.pool_of_team[teams]
    pool = writer.strings(store.pool_names.texts, pools)
    team = writer.strings(store.team_names.texts, teams)
    offset, played = map(writer.numbers, (store.pools["offset"][pools], store.played[teams]))
    template = '{"type":"table-row","pool":"%s","offset":%s,"team":"%s","played":%s'
    cells = [pool, offset, team, played]
    for key, field in (("ratings", "rating"), ("uncertainty", "uncertainty")):
        values = {m: s[field] for m, s in states.items() if field in (s.dtype.names or ())}
        if values:
            template += f',"{key}":{_object_of(values)}'
            cells += map(writer.numbers, values.values())
    keys = writer.render('["%s","%s"]', [pool, team])
    outbox.add_records(TABLE, keys, writer.render(template + "}", cells))


def best_models(by_match: dict[str, Array]) -> Array:
    """For each match, the index of the model with the lowest recent log-loss before it."""
    best: Array = np.argmin([output["recent_loss"] for output in by_match.values()], axis=0)
    return best


def _published_cells(
    writer: JsonWriter, settings: Any, output: Array, stage: str
) -> dict[str, Array]:
    played = stage == "played"
    fields = (*MOVEMENTS * played, *model_of(settings).published(played=played))
    cells = writer.numbers(np.stack([output[field] for field in fields], axis=1))
    return dict(zip(fields, cells.T, strict=True))


def _object_of(keys: Iterable[str]) -> str:
    return "{" + ",".join(f'"{key}":%s' for key in keys) + "}"
