"""From whatever a user hands over to the histories of its pools."""

from collections.abc import Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

from stream.errors import RatingsError, SeveralPoolsError, UnknownNameError, option
from stream.files.options import ReadOptions, checked_name, warn_user
from stream.ledger.history import Conditions, History
from stream.library.dates import When, known_before
from stream.library.feeds.doubles import warn_of_doubles
from stream.library.narrowing import narrowed
from stream.log.connect import KAFKA_SCHEME, open_log
from stream.log.contract import Log
from stream.models.settings import ModelSelection, Overrides

if TYPE_CHECKING:
    from stream.ledger.view import PoolView

Results: TypeAlias = Any
"""A path, a URL, an open file or a data frame, or several; dicts; a log; or a History."""
_LOG_SUFFIXES = (".db", ".sqlite", ".sqlite3")


def load(
    results: Results,
    *,
    pool: str | None = None,
    where: Conditions | None = None,
    known_at: When | None = None,
    **reading: Any,
) -> list[History]:
    """Every pool's history, or the named one's. Rows that name no pool go into that one.

    `reading` says how to read files and frames: `columns`, `date_order`, `encoding`, `sheet`,
    `source` and `skip_invalid`.

    `where` keeps only the results with some labels, as in `{"prompt": "8"}`, and only the pools
    that have any. `known_at` keeps only the inputs that a log had recorded by a date or time.
    """
    return narrowed(_load(results, pool, ReadOptions(**reading), known_before(known_at)), where)


def load_for(
    settings: Overrides | None, results: Results, *, pool: str | None, **reading: Any
) -> list[History]:
    """`load`, with a warning for each starting rating in the settings that names no team."""
    from stream.files.lookalikes import unmatched_ratings

    histories = load(results, pool=pool, **reading)
    rosters = (history.teams for history in histories)
    for warning in unmatched_ratings(rosters, choose(None, None, settings)):
        reading.get("warn", warn_user)(warning)
    return histories


def _load(
    results: Results, pool: str | None, options: ReadOptions, known: int | None
) -> list[History]:
    pool = None if pool is None else checked_name("pool", pool)
    if isinstance(results, History):
        if known is not None or options.has_policy:
            raise RatingsError("A history is already settled. Give the option to `stream.load`.")
        return [results]
    if address := log_address_in(results):
        with open_log(address, create=False) as log:
            return _load(log, pool, options, known)
    if isinstance(results, Log):
        if options.has_policy:
            raise RatingsError(
                "A log keeps its own settings for its sources. Change them with `ratings sources`."
            )
        histories = []
        for view in views_of(results, pool, known):
            if not options.allow_disputes:  # Or else the question is about the sources.
                warn_of_doubles(view, options.warn)
            histories.append(view.history())
        return histories
    histories = _read(results, pool, options, known)
    chosen = [history for history in histories if pool in (None, history.pool)]
    if pool and histories and not chosen:
        raise UnknownNameError("pool", pool, (history.pool for history in histories))
    return chosen


def log_address_in(results: Results) -> str | None:
    """By name, as opening and closing a SQLite file would drop this process's locks on it."""
    only = results[0] if isinstance(results, list) and len(results) == 1 else results
    name = str(only) if isinstance(only, str | PathLike) else ""
    is_file = "://" not in name and name.endswith(_LOG_SUFFIXES)
    return name if is_file or name.startswith(KAFKA_SCHEME) else None


def views_of(log: Log, pool: str | None, known: int | None) -> Iterator["PoolView"]:
    from stream.workers.past import caught_up

    follower = caught_up(log, known)
    if not pool and not follower.pools():
        follower.refuse_frozen(follower.frozen)
    for name in [checked_name("pool", pool)] if pool is not None else follower.pools():
        with follower.view(name) as view:
            yield view


def _read(
    files: Results, pool: str | None, reading: ReadOptions, known: int | None
) -> list[History]:
    # A log needs no polars, and a table needs no ledger: each is slow to import.
    from stream.files.contents import contents_of
    from stream.files.histories import histories_of
    from stream.files.lookalikes import lookalike_warnings

    contents = contents_of(files, pool, reading)
    if known is not None and contents.tables:
        raise RatingsError(
            f"{contents.tables[0].name} does not say when its rows were known. "
            f"{option('known_at')} needs a log, or a file of events from `ratings export`."
        )
    if contents.events:
        from stream.files.event_files import fold

        histories = fold(contents, pool, reading, known)
    else:
        histories = histories_of(contents.tables, reading)
    if not histories:
        reading.warn("No matches were found.")
    for history in histories:
        for warning in lookalike_warnings(history) if pool in (None, history.pool) else ():
            reading.warn(warning)
    return histories


def only_one(histories: Sequence[History]) -> History:
    if not histories:
        raise RatingsError("There are no results yet.")
    if len(histories) > 1:
        raise SeveralPoolsError([history.pool for history in histories])
    return histories[0]


def choose(
    model: str | Sequence[str] | None, preset: str | None, settings: Overrides | None
) -> ModelSelection:
    """The library's `model`, `preset` and `settings` arguments."""
    models = (model,) if isinstance(model, str) else tuple(model or ())
    return ModelSelection(models, preset, (settings,) if settings else ())
