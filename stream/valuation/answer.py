"""From a valuation request to its answer."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.errors import RatingsError, option
from stream.events.inputs import clean_name
from stream.events.valuations import GameSpec, PlayerValue, Valuation, ValuationRequest
from stream.ledger.history import History
from stream.valuation.data.match_data import Valued, value_results
from stream.valuation.deadline import Watch
from stream.valuation.estimates import relative_error
from stream.valuation.games.airport import airport
from stream.valuation.games.definitions import Game, checked_players, table_game
from stream.valuation.plan import method_of, solve


def answer(
    request: ValuationRequest,
    subject: History | Game | None = None,
    *,
    trusted: History | None = None,
    progress: Callable[[float], None] | None = None,
    stop: Callable[[], bool] | None = None,
    used: Callable[[], float] | None = None,
    threads: int | None = None,
) -> Valuation:
    """`subject` is the pool's history, if the request has `by`, or a game made in Python.

    `trusted` has the results to score on, in place of some of the pool's own.
    See `Watch` for the callbacks. Raises RatingsError for a request that cannot be answered.
    """
    check_request(request, has_game=isinstance(subject, Game))
    with Watch(progress, stop, threads, used) as watch:
        if isinstance(subject, Game):
            valued = Valued(subject.players, solve(subject, request, watch))
        elif request.game is not None:
            valued = _value_game(request.game, request, watch)
        elif subject is None or request.by is None:
            raise RatingsError("There are no results to value.")
        else:
            valued = value_results(request, request.by, subject, trusted, watch)
        watch.report(1.0)
    return _written_out(request, valued, subject if isinstance(subject, History) else None)


def check_request(request: ValuationRequest, *, has_game: bool = False) -> None:
    """The faults that show without any data."""
    has_game = has_game or request.game is not None
    if has_game == (request.by is not None):
        raise RatingsError(
            f"Give either a game, with {option('game')}, or what to group results by, such as "
            f"{option('by', 'source')}."
        )
    if has_game and (request.top or request.start or request.until or request.where):
        raise RatingsError(
            f"{option('top')}, {option('start')}, {option('until')} and {option('where')} "
            "apply to results, not to a game."
        )
    if request.exact and request.samples:
        raise RatingsError(f"Give {option('exact')} or {option('samples')}, not both.")
    method_of(request)


def _value_game(spec: GameSpec, request: ValuationRequest, watch: Watch) -> Valued:
    if spec.worth is not None and spec.airport is None:
        game = table_game(spec.worth)
        return Valued(game.players, solve(game, request, watch))
    if spec.airport is not None and spec.worth is None:
        players = checked_players([clean_name(name) for name in spec.airport])
        needs = np.array(list(spec.airport.values()), float)
        return Valued(players, airport(players, needs, method_of(request), watch))
    raise RatingsError('A game has either "worth", a list of coalitions, or "airport", the needs.')


def _written_out(request: ValuationRequest, valued: Valued, history: History | None) -> Valuation:
    found, method = valued.estimate, method_of(request)
    if not np.isfinite(found.values).all():
        raise RatingsError("The model's loss is not finite with these settings.")
    stderr = np.zeros(len(found.values)) if found.stderr is None else found.stderr
    payments, notes = _split_budget(found.values, request.budget)
    columns: list[Any] = [
        valued.players,
        found.values.tolist(),
        stderr.tolist(),
        valued.matches,
        valued.descriptions,
        payments,
        None if found.by_size is None else _with_nulls(found.by_size),
    ]
    rows = list(map(PlayerValue, *(column or repeat(None) for column in columns)))
    if valued.scoring:
        rows = [rows[i] for i in np.argsort(-found.values, kind="stable").tolist()]
    sampled, shaped = found.samples is not None, method if request.method == "beta" else None
    return Valuation(
        request_id=request.request_id,
        method=request.method,
        exact=found.estimator in ("enumeration", "closed-form"),
        total=found.total,
        values=rows,
        estimator=found.estimator,
        alpha=shaped.alpha if shaped else None,
        beta=shaped.beta if shaped else None,
        samples=found.samples,
        seed=request.seed if sampled else None,
        precision=relative_error(found.values, stderr) if sampled else None,
        core=found.core,
        pool=history.pool if history and valued.scoring else None,
        offset=history.offset if history and valued.scoring and history.offset >= 0 else None,
        scoring=valued.scoring,
        notes=found.notes + notes,
    )


def _with_nulls(numbers: Array) -> Any:
    return np.where(np.isnan(numbers), np.array(None), numbers).tolist()


def _split_budget(values: Array, budget: float | None) -> tuple[list[float] | None, list[str]]:
    if budget is None:
        return None, []
    claims = np.maximum(values, 0.0)
    if not claims.any():
        return claims.tolist(), ["No value is positive, so none of the budget is paid out."]
    note = (
        "The budget is split in proportion to the positive values. "
        "A player with a negative value gets nothing and owes nothing."
    )
    return (budget * claims / claims.sum()).tolist(), [note]
