"""A table as a sports page shows it: with movement and form."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Record
from stream.analysis.leaderboard.live import LiveTable, page_of
from stream.analysis.leaderboard.selection import extremes
from stream.events.times import DAY, format_time
from stream.ledger.appearances import appearances, seat_of
from stream.ledger.history import History
from stream.ledger.standings import Standing
from stream.ledger.view import PoolView
from stream.web.answers.search import mask_of

_FORM_MATCHES = 5
_FORM_REACH = 50_000
_LETTERS = {"home": "WDL", "away": "LDW"}


class BoardRow(Struct, frozen=True):
    """The changes are null for a team that is new. `form` has W, D or L, oldest first."""

    rank: int
    team: str
    rating: float
    uncertainty: float | None
    played: int
    rank_change: int | None
    rating_change: float | None
    form: str
    last_played: str | None
    active: bool
    provisional: bool
    lower: float | None
    upper: float | None
    best_rank: int | None
    worst_rank: int | None
    group: int | None


class Board(Struct, frozen=True, kw_only=True):
    """Movement counts from `since`: the last week of play. It is null if all share one time."""

    offset: int
    model: str
    since: str | None
    total: int
    left_out: int
    """How many teams are not listed because they are no longer active."""
    lowest: float | None
    highest: float | None
    rows: list[BoardRow]


def movement_since(history: History) -> int | None:
    """The start of the last seven days of play; in a younger pool, the time of the last result."""
    first, last = history.matches["played_at"][[0, -1]].tolist() if len(history.matches) else (0, 0)
    if first == last:
        return None
    week = (last // DAY - 6) * DAY
    return int(week if week > first else last)


def live_board(
    view: PoolView,
    model: str,
    offset: int,
    search: str | None,
    start: int,
    limit: int,
    *,
    inactive: bool,
    until: int | None,
) -> Board:
    live = LiveTable(view, until=until)
    ranked, shown = live.listed if inactive else live.active, mask_of(view, live, search)
    left_out = live.listed & ~ranked
    parts, spanned = [live.part(model, ranked, shown)], ranked
    if shown is not None:
        parts.append(live.part(model, live.listed, shown & left_out))
        spanned = ranked | (shown & left_out)
    rows, is_empty = page_of(parts, start, limit), model in live.idle_models or not spanned.any()
    lowest, highest = (None, None) if is_empty else extremes(live.ratings(model), spanned)

    since = movement_since(view.excerpt(live.rows[[0, -1]] if len(live.rows) else live.rows))
    teams, earlier = view.find_teams([row.team for row in rows]), []
    if since is not None and rows:
        earlier = live.rows_before(model, since, ranked, live.places_of(teams))
    timeline = view.ledger.ratings.timeline
    last = [timeline.matches_of(team, _FORM_MATCHES, len(live.rows)) for team in teams.tolist()]
    forms = view.excerpt(view.rows[np.unique(np.concatenate([teams[:0], *last]))])
    return Board(
        offset=offset,
        model=model,
        since=None if since is None else format_time(since),
        total=sum(part.size for part in parts),
        left_out=live.part(model, left_out).size,
        lowest=lowest,
        highest=highest,
        rows=board_rows(forms, rows, earlier),
    )


def board_rows(
    history: History, rows: Sequence[Standing], earlier: Sequence[Standing]
) -> list[BoardRow]:
    before = {row.team: row for row in earlier}
    forms = _forms(history, [history.team(row.team) for row in rows])
    return [
        BoardRow(
            row.rank,
            row.team,
            row.rating,
            row.uncertainty,
            row.played,
            before[row.team].rank - row.rank if row.team in before else None,
            row.rating - before[row.team].rating if row.team in before else None,
            form,
            row.last_played or None,
            bool(row.active),
            bool(row.provisional),
            row.lower,
            row.upper,
            row.best_rank,
            row.worst_rank,
            row.group,
        )
        for row, form in zip(rows, forms, strict=True)
    ]


def _forms(history: History, teams: list[int]) -> list[str]:
    recent = history.matches[-_FORM_REACH:]
    playing, owners = appearances(recent, history.lineups)
    return [
        "".join(_letter(history, recent[i], team) for i in owners[playing == team][-_FORM_MATCHES:])
        for team in teams
    ]


def _letter(history: History, match: Record, team: int) -> str:
    if not match["lineup"]:
        return _LETTERS["home" if match["home"] == team else "away"][int(match["outcome"])]
    return _LETTERS["home"][seat_of(team, match["lineup"], history.lineups).outcome]
