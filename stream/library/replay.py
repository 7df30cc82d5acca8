"""The table, and what each match changed, from one pass over the results."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.arena.leaderboard import Leaderboard, leaderboard
from stream.analysis.leaderboard.listing import Listing, listed, minor_models
from stream.cores import usable_cores
from stream.files.options import warn_user
from stream.ledger.history import History
from stream.ledger.standings import Standing, standings_of
from stream.library.dates import When, end_of, known_before
from stream.library.feeds.doubles import warn_of_doubles
from stream.library.sources import Results, choose, load_for, views_of
from stream.log.contract import Log
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.settings import ModelSelection, Overrides

if TYPE_CHECKING:
    import polars as pl

_ACTIVITY = {"last_played": str, "active": bool, "provisional": bool}


def replay(
    results: Results,
    *,
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    as_of: When | None = None,
    control: str | Sequence[str] | None = None,
    anchor: str | None = None,
    min_played: int | None = None,
    active_within: float | None = None,
    competition: str | None = None,
    cautious: bool = False,
    **reading: Any,
) -> "pl.DataFrame":
    """The table: a row for each pool, model and team, best first. `as_of` includes its day.

    `control` and `anchor` set `bradley-terry`'s `controls` and `anchor`.

    Every team is listed, unless it has fewer results than `min_played`, none in the last
    `active_within` days of the results, or none in a `competition`. `cautious` ranks by rating less
    twice its uncertainty.
    """
    import polars as pl

    choice = choose(model, preset, settings).controlling(control, anchor)
    listing = Listing(min_played, active_within, competition, cautious)
    is_whole_log = isinstance(results, Log) and reading.keys() <= {"known_at"}
    if is_whole_log and asks_for_the_table(choice, as_of, listing):
        rows = table_of_log(results, pool, reading.get("known_at"), choice)
    else:
        histories = load_for(settings, results, pool=pool, **reading)
        rows = table_of(histories, choice, as_of, listing=listing)
    kinds = {"pool": str, "model": str, "rank": int, "team": str, "rating": float, "played": int}
    kinds |= {
        field: int if field.endswith(("_rank", "group")) else float
        for field in Standing.__struct_fields__[len(kinds) : -len(_ACTIVITY)]
        if any(getattr(row, field) is not None for row in rows)
    }
    kinds |= _ACTIVITY
    return pl.DataFrame({field: [getattr(row, field) for row in rows] for field in kinds}, kinds)


def rating_changes(
    results: Results,
    *,
    pool: str | None = None,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    as_of: When | None = None,
    **reading: Any,
) -> "pl.DataFrame":
    """A row for each match and model: the forecast, and both ratings before and after.

    A pool with sides of players gets a row for each match, model and player.
    """
    histories = load_for(settings, results, pool=pool, **reading)
    return changes_of(histories, choose(model, preset, settings), as_of)


def history_as_of(
    history: History, choice: ModelSelection, as_of: When | None, *, fits: bool = False
) -> History:
    """With the chosen settings, and only the results up to and including a day."""
    history = history.choosing(choice, fits=fits)
    return history if as_of is None else history.until(end_of(as_of))


def table_of(
    histories: Sequence[History],
    choice: ModelSelection,
    as_of: When | None,
    on_fit: Callable[[Leaderboard], None] = lambda _: None,
    listing: Listing | None = None,
    *,
    brief: bool = False,
) -> list[Standing]:
    """`brief` leaves out the models that skip most results."""
    table: list[Standing] = []
    for whole in histories:
        history = history_as_of(whole, choice, as_of, fits=True)
        rows = standings_of(history)
        if history.settings.fitted:
            board = leaderboard(history, history.settings.fitted)
            on_fit(board)
            leads = history.settings.leading_fit and choice.models[:1] in ((), (BRADLEY_TERRY,))
            rows = board.rows + rows if leads else rows + board.rows
        if brief:
            sided = np.count_nonzero(history.matches["lineup"])
            minor = minor_models(history.settings, int(sided), len(history.matches))
            rows = [row for row in rows if row.model not in minor]
        table += listed(rows, history, listing or Listing())
    return table


def asks_for_the_table(choice: ModelSelection, as_of: When | None, listing: Listing) -> bool:
    """Whether `table_of_log` can answer: a ledger holds that table, so nothing is rated again."""
    return (
        as_of is None and listing == Listing() and choice.preset is None and not any(choice.layers)
    )


def table_of_log(
    log: Log,
    pool: str | None,
    known_at: When | None,
    choice: ModelSelection,
    on_fit: Callable[[Leaderboard], None] = lambda _: None,
    *,
    brief: bool = False,
    warn: Callable[[str], None] = warn_user,
) -> list[Standing]:
    from stream.analysis.leaderboard.live import LiveTable, page_of

    table: list[Standing] = []
    for view in views_of(log, pool, known_before(known_at)):
        warn_of_doubles(view, warn)
        chosen = choice.over(view.settings) if choice.models else view.settings
        is_held = not chosen.fitted and all(view.settings.get(m) == chosen[m] for m in chosen)
        if is_held and not (live := LiveTable(view)).idle_models & {*choice.models}:
            sided = view.ledger.store.pools["sided"][view.number]
            minor = minor_models(chosen, sided, view.results) if brief else set()
            table += page_of([live.part(m, live.listed) for m in chosen if m not in minor])
        else:
            table += table_of([view.history()], choice, None, on_fit, brief=brief)
    return table


def changes_of(
    histories: Sequence[History], choice: ModelSelection, as_of: When | None
) -> "pl.DataFrame":
    """With several pools, a last column says which."""
    import polars as pl

    frames = [_changes(history_as_of(history, choice, as_of)) for history in histories]
    if len(frames) > 1:
        pools = (pl.lit(history.pool).alias("pool") for history in histories)
        frames = list(map(pl.DataFrame.with_columns, frames, pools))
    return pl.concat(frames, how="diagonal") if frames else pl.DataFrame()


def matches_frame(history: History, matches: Array, ids: "list[str] | pl.Series") -> "pl.DataFrame":
    """The columns that say which match a row is about. Undated matches have no time."""
    import polars as pl

    teams = pl.Series(history.teams, dtype=pl.String)
    times = pl.Series(matches["played_at"]).cast(pl.Datetime("us", "UTC"))
    return pl.DataFrame(
        {
            "match_id": pl.Series(ids, dtype=pl.String),
            "played_at": times if matches["played_at"].any() else times.clear(len(times)),
            "home": teams.gather(pl.Series(matches["home"].astype("u4"))),
            "away": teams.gather(pl.Series(matches["away"].astype("u4"))),
        }
    )


def _changes(history: History) -> "pl.DataFrame":
    from concurrent.futures import ThreadPoolExecutor

    import polars as pl

    from stream.analysis.leaderboard.changes import change_columns

    if history.matches["lineup"].any():
        return _changes_of_players(history)
    count, models = len(history.matches), list(history.settings)
    with ThreadPoolExecutor(usable_cores()) as threads:
        passes = [threads.submit(change_columns, history, model) for model in models]
        ids = (history.id_column or history.match_ids)(np.arange(count))
        described = matches_frame(history, history.matches, ids)
    frames = [
        described.with_columns(model=pl.lit(model)).hstack(pl.DataFrame(columns.result()))
        for model, columns in zip(models, passes, strict=True)
    ]
    if len(frames) == 1:
        return frames[0]
    by_match = np.arange(count * len(models)).reshape(len(models), count).T.ravel()
    return pl.concat(frames)[by_match]


def _changes_of_players(history: History) -> "pl.DataFrame":
    import polars as pl

    from stream.analysis.leaderboard.changes import player_columns

    ids = (history.id_column or history.match_ids)(np.arange(len(history.matches)))
    described = matches_frame(history, history.matches, ids).drop("home", "away")
    frames = [
        pl.DataFrame(player_columns(history, model)).insert_column(1, pl.lit(model).alias("model"))
        for model in history.settings
    ]
    frame = pl.concat(frames).sort("match", maintain_order=True)
    names = pl.Series("team", history.teams).gather(frame["team"])
    return described[frame["match"]].hstack(frame.drop("match").with_columns(names))
