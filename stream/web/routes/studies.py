"""Questions that take a pass over a pool's history."""

from typing import Annotated

from litestar import get

from stream.analysis.evaluate.backtest import Backtest, backtest
from stream.analysis.leaderboard.explain import Explanation
from stream.library.dates import window
from stream.library.explain import explain
from stream.library.narrowing import conditions_in
from stream.web.routes.parameters import (
    Json,
    MinOffset,
    Model,
    Pool,
    Shared,
    Team,
    Where,
    model_in,
    named,
)
from stream.web.service import Asked


@get("/api/explain", reply=Explanation)
async def explanation(
    service: Shared,
    team: Team,
    pool: Pool = None,
    model: Model = None,
    min_offset: MinOffset = None,
) -> Json:
    """Explain a team's rating: its start value, and what every match added."""

    def explained(pool: str) -> Explanation:
        history = service.history(pool)
        return explain(history, team, model=model_in(history.settings, model))

    question = ("explain", team, model)
    return await service.answer(Asked(pool, min_offset), question, explained, slow=True)


@get("/api/backtest", reply=Backtest)
async def accuracy(
    service: Shared,
    pool: Pool = None,
    first: Annotated[str | None, named("The first day to score.", "from")] = None,
    until: Annotated[str | None, named("The day after the last.")] = None,
    where: Where = None,
    min_offset: MinOffset = None,
) -> Json:
    """Score each model's forecasts, and give their calibration."""

    def scored(pool: str) -> Backtest:
        return backtest(
            service.history(pool).where(conditions_in(where or ())), *window(first, until)
        )

    question = ("backtest", tuple(where or ()), first, until)
    return await service.answer(Asked(pool, min_offset), question, scored, slow=True)


ROUTES = [explanation, accuracy]
