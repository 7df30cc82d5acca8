"""What an arena asks of `bradley-terry`, whichever models its pool has, and the pool's labels."""

from typing import Annotated

import msgspec
import numpy as np
from litestar import get
from litestar.params import QueryParameter
from msgspec import Struct

from stream.analysis.arena.informative import MAX_COMPARISONS, Comparison, informative_pairs
from stream.analysis.arena.leaderboard import MAX_MATRIX_TEAMS, Leaderboard, WinMatrix, win_matrix
from stream.columns.matches import LABELS
from stream.ledger.history import History
from stream.models.bradley_terry import BRADLEY_TERRY, MAX_CONTROLS, BradleyTerrySettings
from stream.models.settings import ModelSelection
from stream.web.answers.refits import Refit, Refits
from stream.web.routes.parameters import (
    AsOf,
    Json,
    Limit,
    MinOffset,
    Pool,
    Shared,
    Where,
    named,
    selection_of,
)
from stream.web.service import Asked

Controls = Annotated[
    list[str] | None,
    QueryParameter(
        max_items=MAX_CONTROLS,
        description="Paired numbers to control, in place of the pool's. Empty for none.",
    ),
]


class LiveLeaderboard(Leaderboard, frozen=True, kw_only=True):
    """`offset` is the last input reflected."""

    offset: int


class LabelCount(Struct, frozen=True):
    text: str
    results: int


class Label(Struct, frozen=True):
    """`total` counts its different texts, of which the commonest are listed."""

    name: str
    total: int
    commonest: list[LabelCount]


class Labels(Struct, frozen=True):
    """What `where` and a valuation's `by` can name, and what `control` can."""

    labels: list[Label]
    numbers: list[str]


@get("/api/leaderboard", reply=LiveLeaderboard)
async def leaderboard(
    service: Shared,
    pool: Pool = None,
    where: Where = None,
    control: Controls = None,
    anchor: Annotated[str | None, named("The team to measure from.")] = None,
    as_of: AsOf = None,
    min_offset: MinOffset = None,
) -> Json:
    """Get the Bradley–Terry table, with intervals, ranges of ranks and the controls' effects."""
    selection = selection_of(where, as_of)

    def board(refits: Refits, offset: int) -> LiveLeaderboard:
        found = refits.leaderboard(selection, _settings(refits, control, anchor))
        return LiveLeaderboard(**msgspec.structs.asdict(found), offset=offset)

    question = ("leaderboard", selection, tuple(control or ()), anchor)
    return await service.answer(Asked(pool, min_offset), question, lambda _: Refit(board))


@get("/api/matrix", reply=WinMatrix)
async def matrix(
    service: Shared,
    pool: Pool = None,
    where: Where = None,
    control: Controls = None,
    top: Annotated[
        int, QueryParameter(ge=1, le=MAX_MATRIX_TEAMS, description="How many of the best teams.")
    ] = 20,
    as_of: AsOf = None,
    min_offset: MinOffset = None,
) -> Json:
    """Get the chance that each of the best teams beats each other."""
    selection = selection_of(where, as_of)

    def chances(refits: Refits, _: int) -> WinMatrix:
        return win_matrix(refits.fit(selection, _settings(refits, control)), top)

    question = ("matrix", selection, tuple(control or ()), top)
    return await service.answer(Asked(pool, min_offset), question, lambda _: Refit(chances))


@get("/api/informative-pairs", reply=list[Comparison])
async def pairs_to_compare(
    service: Shared,
    pool: Pool = None,
    count: Annotated[
        int, QueryParameter(ge=1, le=MAX_COMPARISONS, description="How many to propose.")
    ] = 10,
    team: Annotated[
        list[str] | None, QueryParameter(description="Only among these, which may be newcomers.")
    ] = None,
    where: Where = None,
    min_offset: MinOffset = None,
) -> Json:
    """Propose the comparisons that would narrow the Bradley–Terry table most, in order."""
    selection = selection_of(where, None)

    def proposed(refits: Refits, _: int) -> list[Comparison]:
        return informative_pairs(refits.fit(selection, _settings(refits)), count, team)

    question = ("informative-pairs", selection, count, tuple(team or ()))
    return await service.answer(Asked(pool, min_offset), question, lambda _: Refit(proposed))


@get("/api/labels", reply=Labels)
async def labels(
    service: Shared, pool: Pool = None, limit: Limit = 100, min_offset: MinOffset = None
) -> Json:
    """List the labels and paired numbers that the pool's results have."""

    def listed(pool: str) -> Labels:
        history = service.history(pool)
        names = dict.fromkeys([*LABELS, *history.own_labels])
        found = (_label(history, name, limit) for name in names)
        return Labels([label for label in found if label.total], list(history.paired_numbers))

    return await service.answer(Asked(pool, min_offset), ("labels", limit), listed, slow=True)


def _label(history: History, name: str, limit: int) -> Label:
    codes, texts = history.label(name)
    counts = np.bincount(codes[codes > 0])
    used = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    commonest = [LabelCount(texts[code], int(counts[code])) for code in used[:limit].tolist()]
    return Label(name, len(used), commonest)


def _settings(
    refits: Refits, control: list[str] | None = None, anchor: str | None = None
) -> BradleyTerrySettings:
    given = {"controls": control and list(filter(None, control)), "anchor": anchor}
    layer = {BRADLEY_TERRY: {name: value for name, value in given.items() if value is not None}}
    settings = ModelSelection((BRADLEY_TERRY,), layers=(layer,)).over(refits.whole.settings).fitted
    assert settings
    return settings


ROUTES = [leaderboard, matrix, pairs_to_compare, labels]
