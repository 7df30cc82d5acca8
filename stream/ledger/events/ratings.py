"""Forecasts, rating changes and table rows, written from the models' columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.codec.json_writer import JsonWriter
from stream.columns.strings import StringColumn, concatenate
from stream.ledger.events.sides import Events, SideEvents
from stream.ledger.outbox import CHANGES, FORECASTS, TABLE, Outbox
from stream.ledger.ratings import Ratings
from stream.ledger.store import MatchStore
from stream.models.blend.forecaster import BLEND
from stream.models.contract import MOVEMENTS, PROBABILITIES
from stream.models.loops import Outputs
from stream.models.registry import model_of
from stream.models.settings import Settings, voting, why_missing

_NONE = np.zeros(0, bool)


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
    is_sided = store.matches["lineup"][rows] > 0 if len(store.lineups.participants) else _NONE
    pools = store.entries["pool"][rows]
    if not is_sided.any():
        keys = store.pool_names.texts.take(pools)
        for topic, values in _pair_events(store, settings, rows, offsets, outputs, stage).items():
            outbox.add_records(topic, keys, values)
        return

    def of(chosen: Array) -> tuple[Array, Array, dict[str, Outputs]]:
        some = {
            name: Outputs(found.matches[chosen], found.players) for name, found in outputs.items()
        }
        return rows[chosen], offsets[chosen], some

    sided, paired = np.flatnonzero(is_sided), np.flatnonzero(~is_sided)
    pairs = _pair_events(store, settings, *of(paired), stage) if len(paired) else {}
    for topic, (values, owners) in _side_events(store, settings, *of(sided), stage).items():
        owners = sided[owners]
        if pairs:
            owners = np.append(owners, paired)
            order = np.argsort(owners, kind="stable")
            values, owners = concatenate([values, pairs[topic]]).take(order), owners[order]
        outbox.add_records(topic, store.pool_names.texts.take(pools[owners]), values)


def _side_events(
    store: MatchStore,
    settings: Settings,
    rows: Array,
    offsets: Array,
    outputs: dict[str, Outputs],
    stage: str,
) -> dict[str, Events]:
    writer = JsonWriter()
    heads = writer.render(
        '"pool":"%s","offset":%s,"match_id":"%s"', _heading(writer, store, rows, offsets)
    )
    events = SideEvents(store, settings, rows, heads, outputs)
    changes = {CHANGES: events.changes()} if stage == "played" else {}
    return changes | {FORECASTS: events.forecasts(stage)}


def _heading(writer: JsonWriter, store: MatchStore, rows: Array, offsets: Array) -> list[Array]:
    """The cells of the pool, the offset and the match's id."""
    pool = writer.strings(store.pool_names.texts, store.entries["pool"][rows])
    match_id = writer.strings(store.ids.texts, store.entries["match_id"][rows])
    return [pool, writer.numbers(offsets), match_id]


def _pair_events(
    store: MatchStore,
    settings: Settings,
    rows: Array,
    offsets: Array,
    outputs: dict[str, Outputs],
    stage: str,
) -> dict[str, StringColumn]:
    by_match = {name: found.matches for name, found in outputs.items() if name != BLEND}
    writer, events = JsonWriter(), {}
    heading = _heading(writer, store, rows, offsets)
    home, away = (
        writer.strings(store.team_names.texts, store.matches[side][rows])
        for side in ("home", "away")
    )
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
        events[CHANGES] = writer.render(template, [*heading, *move_cells])

    if len(voting(settings)) > 1:
        chances = outputs[BLEND].matches
        cells[BLEND] = _chance_cells(writer, np.stack([chances[p] for p in PROBABILITIES], axis=1))
    template, details = _forecast_template(settings, stage, cells)
    return events | {FORECASTS: writer.render(template + "}", [*heading, home, away, *details])}


def add_live(
    outbox: Outbox,
    store: MatchStore,
    ratings: Ratings,
    settings: Settings,
    matches: Array,
    match_ids: StringColumn,
    offsets: Array,
    minutes: Array,
    scores: Array,
    lengths: Array,
) -> None:
    """A forecast for each unplayed MATCH record, at a minute (or NaN) and a row of two scores."""
    if not len(matches) or why_missing(settings):
        return
    writer, pools = JsonWriter(), store.pool_of_team[matches["home"]]
    found = ratings.forecasts(settings, matches).in_play(minutes / lengths, scores)
    if len(voting(settings)) == 1:
        del found[BLEND]
    cells = {name: _chance_cells(writer, chances) for name, chances in found.items()}
    template, details = _forecast_template(settings, "live", cells)
    columns = [
        writer.strings(store.pool_names.texts, pools),
        writer.numbers(offsets),
        writer.strings(match_ids, np.arange(len(matches), dtype="i4")),
        *(writer.strings(store.team_names.texts, matches[side]) for side in ("home", "away")),
        *details,
        writer.numbers(minutes),
        *writer.numbers(scores).T,
    ]
    forecasts = writer.render(template + ',"minute":%s,"home_score":%s,"away_score":%s}', columns)
    outbox.add_records(FORECASTS, store.pool_names.texts.take(pools), forecasts)


def _forecast_template(
    settings: Settings, stage: str, cells: dict[str, dict[str, Array]]
) -> tuple[str, list[Array]]:
    """An event still to be closed, and the cells of the holes that follow its teams'."""
    model = BLEND if BLEND in cells else voting(settings)[0]
    by_model = ",".join(f'"{name}":{_object_of(of)}' for name, of in cells.items())
    template = (
        f'{{"type":"forecast","pool":"%s","offset":%s,"stage":"{stage}","match_id":"%s",'
        f'"home":"%s","away":"%s","p_home":%s,"p_draw":%s,"p_away":%s,"model":"{model}",'
        f'"models":{{{by_model}}}'
    )
    top = [cells[model][p] for p in PROBABILITIES]
    return template, [*top, *(cell for of in cells.values() for cell in of.values())]


def _chance_cells(writer: JsonWriter, chances: Array) -> dict[str, Array]:
    return dict(zip(PROBABILITIES, writer.numbers(chances).T, strict=True))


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


def _published_cells(
    writer: JsonWriter, settings: Any, output: Array, stage: str
) -> dict[str, Array]:
    played = stage == "played"
    fields = (*MOVEMENTS * played, *model_of(settings).published(played=played))
    cells = writer.numbers(np.stack([output[field] for field in fields], axis=1))
    return dict(zip(fields, cells.T, strict=True))


def _object_of(keys: Iterable[str]) -> str:
    return "{" + ",".join(f'"{key}":%s' for key in keys) + "}"
