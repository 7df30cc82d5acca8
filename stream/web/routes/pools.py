"""The pools, and what kind of results each holds."""

import re

import numpy as np
from litestar import get
from msgspec import Struct
from msgspec.structs import astuple, replace

from stream.analysis.leaderboard.listing import minor_models
from stream.events.inputs import DEFAULT_POOL
from stream.events.times import format_time
from stream.ledger.indexes.traits import has_home_sides, has_scores
from stream.ledger.view import NO_ROWS, PoolView
from stream.models.registry import model_of
from stream.web.routes.parameters import (
    AsOf,
    Json,
    MinOffset,
    Pool,
    Shared,
    selection_of,
)
from stream.web.service import Asked, Service

_LATEST = 1_000
_CHESS = re.compile(r"(\b|_|li)chess|\b(blitz|bullet|rapid|fide|pgn)\b", re.IGNORECASE)


class PoolSummary(Struct, frozen=True):
    """`offset` is the last input reflected, and `changed_at` the last that changed this pool.
    `history_changed_at` leaves out live scores: a job with a lower `offset` is out of date.

    `idle_models` have seen none of the scores that they learn from, or rate only pairs in a pool
    that is mostly sides of players.
    """

    pool: str
    offset: int
    changed_at: int
    history_changed_at: int
    results: int
    models: list[str]
    idle_models: list[str]


class PoolDetails(PoolSummary, frozen=True, kw_only=True):
    """With `as_of`, `results` and `teams` count those that had played by then.

    `has_sides` is for sides of players, and `has_sources` for more than one source. `is_chess` goes
    by the names of a pool without scores, and of its latest results' competitions and sources.
    """

    teams: int
    fixtures: int
    first_played_at: str | None
    last_played_at: str | None
    has_scores: bool
    has_home_sides: bool
    has_sides: bool
    has_sources: bool
    is_chess: bool
    recent_log_loss: dict[str, float]


@get("/api/pools", reply=list[PoolSummary])
async def pools(service: Shared) -> Json:
    """List the pools."""

    def summaries(_: str) -> list[PoolSummary]:
        with service.follower.reading():
            return [_summary(service, pool) for pool in service.follower.pools()]

    return await service.answer(Asked(DEFAULT_POOL), "pools", summaries)


def _summary(service: Service, pool: str) -> PoolSummary:
    with service.view(pool) as view:
        models = view.settings.names
        sided, edited = view.ledger.store.pools[["sided", "history_offset"]][view.number].item()
        minor = minor_models(view.settings, sided, view.results)
        idle = [model for model in view.settings if model in minor or _is_idle(view, model)]
        offsets = service.offset_of(pool), view.offset, edited
        return PoolSummary(pool, *offsets, view.results, models, idle)


def _is_idle(view: PoolView, name: str) -> bool:
    model = model_of(view.settings[name])
    if not view.results:
        return False
    rated = view.rated(name, NO_ROWS)
    if not rated.pool["forecasts_made"][0]:  # It rates only pairs, and there are none.
        return True
    if "outcomes" in model.learns_from:
        return False
    latest = np.unique(view.ledger.store.teams_in(view.rows[-_LATEST:])[0])
    return not model.has_seen_scores(rated.pool[0], view.rated(name, latest).teams)


@get("/api/pool", reply=PoolDetails)
async def pool_details(
    service: Shared, pool: Pool = None, as_of: AsOf = None, min_offset: MinOffset = None
) -> Json:
    """Describe one pool."""

    def details(pool: str) -> PoolDetails:
        with service.view(pool) as view:
            return _details(view, _summary(service, pool), selection_of(None, as_of).until)

    return await service.answer(Asked(pool, min_offset), ("pool", as_of), details)


def _details(view: PoolView, summary: PoolSummary, until: int | None) -> PoolDetails:
    store, fixtures = view.ledger.store, view.ledger.fixtures.shown(np.array([view.number]))
    ends = [format_time(int(view.times[at])) if view.results else None for at in (0, -1)]
    scored, at_home = has_scores(view.ledger, view.number), has_home_sides(view.ledger, view.number)
    return PoolDetails(
        *astuple(replace(summary, results=len(view.results_of(None, until)))),
        teams=view.count_teams(until),
        fixtures=len(fixtures),
        first_played_at=ends[0],
        last_played_at=ends[1],
        has_scores=scored,
        has_home_sides=at_home,
        has_sides=bool(view.sided_among(view.results) or store.matches["lineup"][fixtures].any()),
        has_sources=bool(store.pools["mixed"][view.number]),
        is_chess=at_home and not scored and _speaks_of_chess(view),
        recent_log_loss=view.recent_log_loss(),
    )


def _speaks_of_chess(view: PoolView) -> bool:
    store = view.ledger.store
    latest = store.matches.take(view.rows[-_LATEST:])
    labels = np.unique([latest["competition"], latest["source"]]).tolist()
    return any(map(_CHESS.search, [view.name, *(store.labels[label] for label in labels)]))


ROUTES = [pools, pool_details]
