"""What each player of a game, or each part of some match data, is worth."""

import codecs
import sys
import uuid
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, get_args

import msgspec
import numpy as np

from stream.errors import RatingsError, UnknownNameError, option
from stream.events.times import format_time
from stream.events.valuations import GameSpec, Method, Valuation, ValuationRequest
from stream.ledger.history import Conditions, texts_in
from stream.library.dates import When, window
from stream.library.plotting.figure import plot_format
from stream.library.plotting.valuation import plot_values
from stream.library.sources import Results, load, load_for, only_one
from stream.log.contract import Log
from stream.models.settings import Overrides
from stream.valuation.answer import check_request
from stream.valuation.games.definitions import function_game
from stream.workers.valuations import answer_in_time

Progress: TypeAlias = Callable[[float], None]
GameSource: TypeAlias = str | Path | Mapping[str, Any] | Callable[[frozenset[Any]], float]


def value(
    results: Results = None,
    *,
    game: GameSource | None = None,
    players: Iterable[Any] | None = None,
    by: str | None = None,
    where: Conditions | None = None,
    score_on: Results = None,
    start: When | None = None,
    until: When | None = None,
    pool: str | None = None,
    model: str | None = None,
    preset: str | None = None,
    settings: Overrides | None = None,
    top: int | None = None,
    method: Method = "shapley",
    alpha: float | None = None,
    beta: float | None = None,
    budget: float | None = None,
    exact: bool = False,
    precision: float | None = None,
    samples: int | None = None,
    time_limit_s: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
    plot: str | Path | None = None,
    **reading: Any,
) -> Valuation:
    """Value a `game`, or `results` grouped `by` team, match, or any label, such as source.

    A game is a JSON file, its content as a dict, or a function from a frozenset of `players` to
    its worth. A group of results is worth the loss that it saves a model which learns from those
    before `start` and is scored on those from `start` to `until`, or else on those in `score_on`.
    Votes are scored by cross-validation. If `results` is an open Kafka log, its valuation worker
    answers, unless there is a `score_on`.
    """
    if plot is not None:
        plot_format(plot)
    if callable(game) != (players is not None):
        raise RatingsError("A game that is a function needs `players`, and no other game does.")
    first, last = window(start, until)
    request = _checked(
        {
            "request_id": uuid.uuid4().hex,
            "game": None if game is None or callable(game) else _read_game(game),
            "by": by,
            "where": {label: texts_in(wanted) for label, wanted in (where or {}).items()},
            "from": None if start is None else format_time(first),
            "until": None if until is None else format_time(last),
            "pool": pool,
            "model": model,
            "preset": preset,
            "settings": settings or {},
            "top": top,
            "method": method,
            "alpha": alpha,
            "beta": beta,
            "budget": budget,
            "exact": exact,
            "precision": precision,
            "samples": samples,
            "time_limit_s": time_limit_s,
            "seed": seed,
        }
    )
    if threads is not None and threads < 1:
        raise RatingsError("threads must be at least 1.")
    if score_on is not None and (by is None or start is not None):
        raise RatingsError(
            f"{option('score_on')} judges results that are grouped with {option('by')}, "
            f"and takes the place of {option('start')}."
        )
    if callable(game):
        found = answer_in_time(request, function_game(_listed(players), game), progress)
    else:
        found = _answer(request, results, score_on, reading, progress, threads)
    if plot is not None:
        plot_values(found, plot)
    return found


def _listed(players: Any) -> list[Any]:
    """numpy's numbers and texts become Python's own. Rows of an array are no players."""
    listed = list(map(_plain, players))
    if any(not isinstance(player, Hashable) for player in listed):
        raise RatingsError(
            "A coalition is a set, so each player must be hashable. For the rows of an array, "
            "give their numbers, as in `players=range(len(rows))`."
        )
    return listed


def _answer(
    request: ValuationRequest,
    results: Results,
    score_on: Results,
    reading: dict[str, Any],
    progress: Progress | None,
    threads: int | None,
) -> Valuation:
    check_request(request)
    is_kafka = isinstance(results, Log) and hasattr(results, "cluster")  # It is slow to import.
    if is_kafka and score_on is None and reading.get("known_at") is None:
        from stream.log.kafka.valuation_client import ask_worker

        return ask_worker(results, request, progress)
    if request.game is not None or results is None:
        return answer_in_time(request, None, progress, threads)
    history = only_one(load_for(request.settings, results, pool=request.pool, **reading))
    of_any_file = reading | dict.fromkeys(("known_at", "trust", "merge", "within_hours"))
    trusted = None if score_on is None else only_one(load(score_on, **of_any_file))
    return answer_in_time(request, history, progress, threads, trusted)


def _checked(fields: dict[str, Any]) -> ValuationRequest:
    try:
        return msgspec.convert(_plain(fields), ValuationRequest)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        name = place.rstrip("`")
        if name == "method":
            raise UnknownNameError(name, str(fields[name]), get_args(Method)) from None
        raise RatingsError(f"{name} cannot be {fields.get(name)!r:.60}: {problem}.") from None


def _read_game(game: str | Path | Mapping[str, Any]) -> Any:
    is_file = isinstance(game, str | Path)
    try:
        if isinstance(game, str | Path):
            text = sys.stdin.buffer.read() if game == "-" else Path(game).read_bytes()
            return msgspec.json.decode(text.removeprefix(codecs.BOM_UTF8), type=GameSpec)
        return msgspec.convert(_plain(game), GameSpec)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RatingsError(f"{game if is_file else 'This'} is not a game: {error}.") from None


def _plain(value: Any) -> Any:
    """With numpy's numbers, and any other mapping, as Python's own."""
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value
