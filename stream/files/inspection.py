"""How a file was read: in full for `inspect`, and in one line for every other job."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from stream.columns.arrays import distinct
from stream.columns.matches import MISSING, OUTCOMES, UNPLAYED
from stream.events.times import format_time
from stream.files.rows import Rows

_MOST_NAMED = 6
_OF_THE_RESULT = (
    *("home", "away", "winner", "loser", "team", "opponent", "player", "side", "place"),
    *("score", "reversed", "outcome", "played", "venue", "status"),
)


class InspectedSide(Struct, frozen=True):
    players: list[str]
    place: int | None
    score: float | None


class InspectedMatch(Struct, frozen=True, kw_only=True):
    where: str
    """Such as "line 2"."""
    played_at: str | None
    home: str | None = None
    away: str | None = None
    home_score: int | None = None
    away_score: int | None = None
    outcome: str | None = None
    """None for a fixture."""
    shootout: str | None = None
    neutral: bool
    sides: list[InspectedSide] = []
    """In place of `home` and `away`, unless the match is one team against another."""


class Inspection(Struct, frozen=True, kw_only=True):
    """How one file, or one sheet of a workbook, is read."""

    name: str
    holds: Literal["matches", "events"] = "matches"
    layout: str | None = None
    """The built-in layout that was recognised, or the one that was given."""
    remarks: list[str] = []
    columns: dict[str, str] = {}
    """Each field's column."""
    unused: list[str] = []
    results: int = 0
    fixtures: int = 0
    events: int = 0
    skipped: int = 0
    """Rows that are not rated, the bad ones among them."""
    bad_rows: int = 0
    teams: int = 0
    draws: int = 0
    neutral: int = 0
    shootouts: int = 0
    first_date: str | None = None
    last_date: str | None = None
    matches: list[InspectedMatch] = []
    """The first few, in match order."""
    warnings: list[str] = []


def inspection_of(rows: Rows, shown: int, warnings: list[str]) -> Inspection:
    matches, how = rows.matches, rows.how_read
    played = matches[matches["outcome"] != UNPLAYED]
    order = np.argsort(matches["played_at"], kind="stable")
    teams = [matches["home"], matches["away"]]
    teams += [rows.lineups.participants["team"]] if rows.lineups else []
    dates = (
        [format_time(t)[:10] for t in matches["played_at"][order[[0, -1]]]] if len(order) else []
    )
    first, last = dates if rows.dated and dates else (None, None)
    return Inspection(
        name=rows.name,
        layout=how.layout,
        remarks=how.remarks,
        columns=how.columns,
        unused=how.unused,
        results=len(played),
        fixtures=len(matches) - len(played),
        skipped=rows.skipped,
        bad_rows=rows.invalid,
        teams=len(distinct(np.concatenate(teams))),
        draws=int(np.sum(played["outcome"] == OUTCOMES.index("draw"))),
        neutral=int(played["neutral"].sum()),
        shootouts=int(np.sum(played["shootout"] != MISSING)),
        first_date=first,
        last_date=last,
        matches=[_match(rows, at) for at in order[:shown].tolist()],
        warnings=warnings,
    )


def _match(rows: Rows, at: int) -> InspectedMatch:
    match = rows.matches[at]
    where = rows.place(at).removeprefix(rows.name).strip()
    time = format_time(match["played_at"]) if rows.dated else None
    if time and match["timed"] and "T" not in time:
        time += "T00:00:00Z"
    if rows.lineups and (lineup := match["lineup"]):
        start, end = rows.lineups.bounds[lineup : lineup + 2]
        everyone = rows.lineups.participants[start:end]
        sides = [
            InspectedSide(
                [rows.teams[team] for team in side["team"]],
                None if side["place"][0] == MISSING else int(side["place"][0]),
                None if np.isnan(side["score"][0]) else float(side["score"][0]),
            )
            for side in np.split(everyone, np.flatnonzero(np.diff(everyone["side"])) + 1)
        ]
        return InspectedMatch(
            where=where, played_at=time, neutral=bool(match["neutral"]), sides=sides
        )
    has_scores = match["home_score"] != MISSING
    return InspectedMatch(
        where=where,
        played_at=time,
        home=rows.teams[match["home"]],
        away=rows.teams[match["away"]],
        home_score=int(match["home_score"]) if has_scores else None,
        away_score=int(match["away_score"]) if has_scores else None,
        outcome=None if match["outcome"] == UNPLAYED else OUTCOMES[match["outcome"]],
        shootout=None if match["shootout"] == MISSING else OUTCOMES[match["shootout"]],
        neutral=bool(match["neutral"]),
    )


def summary_of(tables: Sequence[Rows]) -> str:
    fixtures = sum(int(np.count_nonzero(rows.matches["outcome"] == UNPLAYED)) for rows in tables)
    results = sum(len(rows.matches) for rows in tables) - fixtures
    counts = " and ".join(
        f"{count:,} {thing}{'s' * (count != 1)}"
        for count, thing in ((results, "result"), (fixtures, "fixture"))
        if count or thing == "result"
    )
    how = tables[0].how_read
    files = tables[0].name + (f" and {len(tables) - 1:,} more" if tables[1:] else "")
    main = [f"{f}={title}" for f, title in how.columns.items() if f.startswith(_OF_THE_RESULT)]
    main = [name for name in main if "_shots" not in name and "_odds" not in name]
    parts = [f"the {how.layout} layout" if how.layout else _few(main), *how.remarks]
    unused = list(dict.fromkeys(title for rows in tables for title in rows.how_read.unused))
    # Those that might matter come first.
    unused.sort(
        key=lambda title: not any(w in title.lower() for w in ("venue", "stat", "pen", "loc"))
    )
    parts += [f"unused: {_few(unused)}"] if unused and not how.layout else []
    return f"Read {counts} from {files} ({'; '.join(parts)})."


def _few(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(name[:60] for name in names[:_MOST_NAMED]) + (f" and {rest} more" * (rest > 0))
