"""Who played: two teams, or the players of each side, who may be joined in one cell."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.faults import plays_itself
from stream.files.cells.values import is_blank
from stream.files.cells.words import plain
from stream.files.fields.columns import Fields
from stream.files.fields.sides.ordering import in_order
from stream.files.formats.grid import Cells, as_text, in_parallel
from stream.files.layouts.column_names import CHESS
from stream.files.layouts.guess import Shape
from stream.files.options import text_fault

_JOINS = r"/| & | \+ | and | und | et | y "
_SEPARATORS = (" / ", " + ", "+", " & ", " and ", " und ", " et ", " y ", "/", ";", "|", ",")
_NOBODY = re.compile(
    r"[-(\[*\s]*(bye|freilos|spielfrei|exempt|descansa|tb[acd]|\?|to be \w+ed)[-)\]*\s]*"
)
_RANK = re.compile(r"^\(\d{1,3}\)\s+(?=\S)|(?<=\S)\s+\(\d{1,3}\)$")
_MOST_NUMBERED = 4
_ROWS_SAMPLED = 5_000
_NOBODY_YET = np.zeros(0, "i4")


class Players(NamedTuple):
    teams: dict[str, int]
    """Numbered in order of name."""
    home: Array
    """The first player of the first side."""
    away: Array
    entrants: pl.DataFrame | None = None
    """Each player's `match`, `side`, `team` and `row`, unless every match is of two teams."""
    separator: str | None = None
    """A pattern, if names are joined."""


def players_of(fields: Fields) -> Players:
    layout = fields.layout
    if layout.players == [["home"], ["away"]]:
        in_parallel(fields.__getitem__, ("home", "away"), fields.count)
        if not (separator := separator_of(fields, ("home", "away"))):
            return _two_teams(fields)
    else:
        firsts = [side[0] for side in layout.players[:2]]
        is_one_column_each = all(len(side) == 1 for side in layout.players)
        separator = separator_of(fields, firsts) if is_one_column_each else None
    teams, entrants = entrants_of(fields, separator)
    if layout.shape == Shape.MANY_SIDES:  # They are sorted once they have their places.
        return Players(teams, _NOBODY_YET, _NOBODY_YET, entrants, separator)
    if layout.shape == Shape.TWO_SIDES:
        for side, field in enumerate(("home", "away")):
            empty = np.ones(fields.count, bool)
            empty[entrants["match"].filter(entrants["side"] == side).to_numpy()] = False
            fields.refuse(empty, f"{fields.title(field)} is empty, so a side has no players.")
    return with_first_players(fields, teams, entrants)._replace(separator=separator)


def _two_teams(fields: Fields) -> Players:
    names = {side: fields.checked_names(side, required=True) for side in ("home", "away")}
    if renamed := _without_ranks({*names["home"], *names["away"]}):
        names = {side: [renamed.get(name, name) for name in each] for side, each in names.items()}
        old, new = min(renamed.items())
        fields.reading.warn(f'{fields.grid.name}: read "{old}" as "{new}", and others likewise.')
    teams = {name: at for at, name in enumerate(sorted({*names["home"], *names["away"]} - {""}))}
    home, away = (
        fields[side].spread([teams.get(n, 0) for n in names[side]], "i4") for side in names
    )
    fields.refuse(home == away, lambda row: plays_itself(fields["home"].at(row)))
    return Players(teams, home, away)


def _without_ranks(names: set[str]) -> dict[str, str]:
    """A rank such as "(3) Oak" changes from week to week. "Ana (2)" may be another Ana."""
    bare = {name: _RANK.sub("", name) for name in names if "(" in name and _RANK.search(name)}
    is_rank = (
        all(name[0] == "(" for name in bare)
        or max(Counter(bare.values()).values()) > _MOST_NUMBERED
    )
    return bare if is_rank else {}


def against_nobody(fields: Fields) -> Array:
    """Byes, and sides that are not yet known."""
    found = np.zeros(fields.count, bool)
    for side in ("home", "away") if fields.layout.shape == Shape.TWO_SIDES else ():
        flags = [len(t) < 24 and bool(_NOBODY.fullmatch(t.lower())) for t in fields[side].texts]
        if any(flags):
            found |= fields[side].spread(flags, "?")
    return found


def separator_of(fields: Fields, sides: Sequence[str]) -> str | None:
    """A pattern, if the cells show that they join names. "Bodø/Glimt" shows no such thing."""
    layout = fields.layout
    if (given := layout.spec.joined_by) is not None:
        return re.escape(given).replace("\\ ", " ") or None
    if layout.is_arena or layout.sides in CHESS:
        return None
    texts = {text for side in sides for text in fields[side].texts[: 2 * _ROWS_SAMPLED]} - {""}
    everything = "\n".join(texts)
    marks = [mark for mark in _SEPARATORS if mark in everything]
    # Where several people fill in a sheet, no one mark may be usual.
    for mark in [*marks, _JOINS] if marks[1:] else marks:
        if _joins_names(fields, sides, texts, mark):
            pattern = _JOINS if mark == _JOINS or re.search(_JOINS, mark) else f"{_JOINS}|[{mark}]"
            return _with_stray_marks(pattern, texts)
    return None


def _joins_names(fields: Fields, sides: Sequence[str], texts: set[str], mark: str) -> bool:
    pattern = re.compile(mark if mark == _JOINS else re.escape(mark))
    has = [fields[side].parsed(lambda text: bool(pattern.search(text)), "?") for side in sides]
    if not (rows := np.flatnonzero(np.logical_and.reduce(has))).size:
        return False
    joined = {fields[side].at(row) for side in sides for row in rows[:_ROWS_SAMPLED].tolist()}
    parts = {text: [part.strip() for part in pattern.split(text)] for text in texts | joined}
    seen = Counter(part for each in parts.values() for part in each)
    mixed = sum(all(seen[part] > 1 for part in parts[text]) for text in joined)
    is_usual = 2 * len(rows) >= fields.count
    models = sum(text.islower() or bool(re.search(r"\d", text)) for text in joined)
    has_two_kinds = mark == "," or (mark in ("/", _JOINS) and 2 * models > len(joined))
    is_plain = mark in (" / ", " + ") or _says_players(fields, sides[0])
    is_plain |= mark in ("/", "+", " & ") and len(rows) == fields.count > 1
    if has_two_kinds and not _parts_are_alike(fields, sides[0], [parts[text] for text in joined]):
        return False
    recur = 2 * mixed > len(joined) and (is_usual or mixed > 3)
    return (is_usual and is_plain) or recur or mixed == len(joined)


def _with_stray_marks(pattern: str, texts: set[str]) -> str:
    """Among sides such as "Ana / Ben", "Ana&Ben" is no new player. "Lee, Ana" is one player."""
    names = {name.strip() for text in texts for name in re.split(pattern, text)}
    for mark in "&+,;|":
        held = [[part.strip() for part in name.split(mark)] for name in names if mark in name]
        if 2 * sum(map(names.issuperset, held)) > len(held):
            pattern += f"|[{mark}]"
    return pattern


def _says_players(fields: Fields, field: str) -> bool:
    return bool(re.search("players|winners|pair|lineup|roster", plain(fields.title(field))))


def _parts_are_alike(fields: Fields, field: str, sides: list[list[str]]) -> bool:
    """Unlike those of "Carlsen, Magnus" or "lab/model-7b", they come in any position."""
    firsts, others = {side[0] for side in sides}, {part for side in sides for part in side[1:]}
    return _says_players(fields, field) or 4 * len(firsts & others) >= len(firsts)


def entrants_of(fields: Fields, separator: str | None) -> tuple[dict[str, int], pl.DataFrame]:
    """A row for each name in the players' columns. `match` is the row that it is in."""
    found, count, cleaned, sound = [], 0, dict[str, str](), {""}
    for side, players in enumerate(fields.layout.players):
        for field in players:
            rows, cells = np.arange(fields.count, dtype="i4"), fields[field]
            texts = pl.Series(cells.texts, dtype=pl.String)
            joins = texts.str.count_matches(separator) if separator else 0
            count += int(cells.spread(((texts != "").cast(pl.Int64) + joins).to_list(), "i8").sum())
            fields.reading.check_size(fields.grid.name, players=count)
            if separator:
                parts = (
                    as_text(fields.columns[field]).fill_null("").str.replace_all(separator, "\0")
                )
                frame = pl.DataFrame({"row": rows, "name": parts.str.split("\0")}).explode("name")
                rows, cells = frame["row"].to_numpy(), Cells.of(frame["name"])
            is_optional = fields.layout.shape != Shape.ROW_FOR_EACH and not separator
            new = [text for text in cells.texts if text not in cleaned]
            for text, name in zip(new, fields.as_names(new), strict=True):
                cleaned[text] = "" if is_optional and is_blank(name) else name
            names, title = [cleaned[text] for text in cells.texts], fields.title(field)
            faults = [None if name in sound else text_fault(title, name) for name in names]
            sound.update(name for name, fault in zip(names, faults, strict=True) if not fault)
            if any(faults):
                bad = np.flatnonzero(cells.spread(list(map(bool, faults)), "?"))
                why = {int(rows[at]): str(faults[cells.codes[at]]) for at in bad.tolist()}
                fields.refuse(np.isin(np.arange(fields.count), list(why)), why.__getitem__)
            found.append((side, rows, cells, names))
    everyone = sorted({name for *_, names in found for name in names} - {""})
    teams = {name: at for at, name in enumerate(everyone)}
    rows = np.concatenate([rows for _, rows, _, _ in found])
    sides = np.array([side for side, *_ in found], "i4")
    team = [cells.spread([teams.get(n, -1) for n in names], "i4") for *_, cells, names in found]
    entrants = pl.DataFrame({"row": rows, "team": np.concatenate(team)}).with_columns(
        match="row", side=sides.repeat(list(map(len, team)))
    )
    has_blanks = any("" in names for *_, names in found)
    return teams, entrants.filter(pl.col("team") >= 0) if has_blanks else entrants


def with_first_players(fields: Fields, teams: dict[str, int], entrants: pl.DataFrame) -> Players:
    """Sorts each side, so that "Ana / Ben" is "Ben / Ana", and numbers the sides from 0."""
    match, side, team = (entrants[name].to_numpy() for name in ("match", "side", "team"))
    columns = np.array(match, "i4"), np.array(side, "i8"), np.array(team, "i4")
    order, numbers, firsts, repeats = in_order(*columns, fields.count, len(teams))
    entrants = entrants.drop("side").rechunk()[pl.Series(order)].with_columns(side=numbers)
    if repeats:
        _check_repeats(fields, list(teams), entrants)
    return Players(teams, firsts[0], firsts[1], entrants)


def _check_repeats(fields: Fields, names: list[str], entrants: pl.DataFrame) -> None:
    twice = ~pl.struct("match", "side", "team").is_first_distinct()
    refuse_entrants(fields, entrants, twice, lambda e: f'"{names[e["team"]]}" is in a side twice.')
    # A constructor is on a side with each of its drivers.
    sized = entrants.with_columns(size=pl.len().over("match", "side"))
    may_share = ((pl.col("side").max() > 1) & (pl.col("size").min() > 1)).over("match")
    again = ~pl.struct("match", "team").is_first_distinct() & ~may_share
    refuse_entrants(fields, sized, again, lambda e: f'"{names[e["team"]]}" is on two sides.')


def refuse_entrants(
    fields: Fields, frame: pl.DataFrame, is_bad: pl.Expr, reason: Callable[[dict[str, Any]], str]
) -> None:
    """Refuses each match that has such a player or side, at the first one's row."""
    bad = frame.filter(is_bad).unique("match", keep="first", maintain_order=True)
    at = {match: index for index, match in enumerate(bad["match"].to_list())}
    rows = dict(zip(at, bad["row"].to_list(), strict=True))
    fields.refuse_matches(rows, lambda match: reason(bad.row(at[match], named=True)))
