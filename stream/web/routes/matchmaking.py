"""Making matches from ratings, and forecasting them for sides of players."""

from itertools import chain
from typing import Annotated

from litestar import get
from litestar.params import QueryParameter

from stream.analysis.forecast.fixtures import with_newcomers
from stream.analysis.forecast.sides import SidesPrediction, predict_sides
from stream.analysis.leaderboard import balance as balancing
from stream.analysis.leaderboard.balance import MAX_SIDES, Balance
from stream.analysis.leaderboard.pairing import Pairing
from stream.events.inputs import clean_name
from stream.ledger.view import PoolView
from stream.library import seeding
from stream.library.names import names_in
from stream.models.settings import ModelSelection
from stream.web.routes.parameters import Json, MinOffset, Model, Pool, Shared, model_in, named
from stream.web.service import Asked

_COMMAS = "between commas. A name that holds a comma goes in double quotes."

Newcomers = Annotated[
    list[str] | None,
    QueryParameter(name="newcomer", description="Is new, though the name is close to another's."),
]


@get("/api/balance", reply=Balance)
async def balance(
    service: Shared,
    players: Annotated[str, QueryParameter(description=f"Everyone who is playing, {_COMMAS}")],
    sides: Annotated[int, QueryParameter(ge=2, le=MAX_SIDES, description="How many.")] = 2,
    together: Annotated[
        list[str] | None, QueryParameter(description=f"Friends who must share a side, {_COMMAS}")
    ] = None,
    newcomers: Newcomers = None,
    pool: Pool = None,
    model: Model = None,
    min_offset: MinOffset = None,
) -> Json:
    """Split players into the most even sides."""

    def split(pool: str) -> Balance:
        names, groups = names_in(players), [names_in(friends) for friends in together or ()]
        balancing.check_size(len(names), sides)
        with service.view(pool) as view:
            chosen = ModelSelection((model_in(view.settings, model),) if model else ())
            named = _without_newcomers(view, [*names, *chain(*groups)], newcomers)
            # A name that is unknown may be a slip, which it takes all the others to tell.
            are_known = view.are_listed(view.find_teams(named)).all()
            states, known = view.forecasting(named if are_known else None)
        history = with_newcomers(known.choosing(chosen), names, newcomers or ())
        return balancing.balance(states, history, names, sides, groups)

    question = ("balance", players, sides, str(together), str(newcomers), model)
    return await service.answer(Asked(pool, min_offset), question, split, slow=True)


@get("/api/pair", reply=Pairing)
async def pair(
    service: Shared,
    teams: Annotated[
        str | None, QueryParameter(description=f"The latest season's, or these, {_COMMAS}")
    ] = None,
    first: Annotated[str | None, named("Earlier meetings are no rematch.", "from")] = None,
    rematches: Annotated[
        bool, QueryParameter(description="Pair teams whether or not they have met.")
    ] = False,
    newcomers: Newcomers = None,
    pool: Pool = None,
    model: Model = None,
    min_offset: MinOffset = None,
) -> Json:
    """Pair closely rated teams for the next round."""

    def paired(pool: str) -> Pairing:
        history = service.history(pool)
        return seeding.pair(
            history,
            None if teams is None else names_in(teams),
            start=first,
            rematches=rematches,
            newcomers=newcomers or (),
            model=model and model_in(history.settings, model),
        )

    question = ("pair", teams, first, rematches, str(newcomers), model)
    return await service.answer(Asked(pool, min_offset), question, paired, slow=True)


@get("/api/forecast/sides", reply=SidesPrediction)
async def forecast_of_sides(
    service: Shared,
    side: Annotated[list[str], QueryParameter(description=f"One side's players, {_COMMAS}")],
    newcomers: Newcomers = None,
    pool: Pool = None,
    min_offset: MinOffset = None,
) -> Json:
    """Forecast a match between two or more sides: each one's chance to win and expected place."""

    def prediction(pool: str) -> SidesPrediction:
        sides = [names_in(players) for players in side]
        with service.view(pool) as view:
            states, known = view.forecasting(_without_newcomers(view, [*chain(*sides)], newcomers))
        return predict_sides(states, with_newcomers(known, (), newcomers or ()), sides)

    question = ("forecast sides", str(side), str(newcomers))
    return await service.answer(Asked(pool, min_offset), question, prediction)


def _without_newcomers(view: PoolView, names: list[str], newcomers: list[str] | None) -> list[str]:
    """One who is called new, but has played after all, is no newcomer."""
    new, are_listed = set(map(clean_name, newcomers or ())), view.are_listed(view.find_teams(names))
    pairs = zip(names, are_listed, strict=True)
    return [name for name, is_listed in pairs if is_listed or clean_name(name) not in new]


ROUTES = [balance, pair, forecast_of_sides]
