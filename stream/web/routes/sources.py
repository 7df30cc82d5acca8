"""What each source says: how they compare, where they differ, and the matches in play."""

from litestar import get
from msgspec import Struct

from stream.analysis.sources import Dispute, Survey, disputes_in
from stream.events.inputs import Alias
from stream.ledger.queries.in_play import InPlay, matches_in_play
from stream.library.dates import end_of
from stream.library.feeds import comparing
from stream.web.routes.parameters import AsOf, Json, Limit, MinOffset, Pool, Shared, Start
from stream.web.service import Asked


class Disputes(Struct, frozen=True):
    total: int
    rows: list[Dispute]


class MatchesInPlay(Struct, frozen=True):
    total: int
    rows: list[InPlay]


@get("/api/sources", reply=Survey)
async def sources(
    service: Shared, pool: Pool = None, as_of: AsOf = None, min_offset: MinOffset = None
) -> Json:
    """Compare the pool's sources, and suggest aliases between their names.

    To change whom the pool trusts, post a `sources` event with `next_revision`.
    """

    def survey(pool: str) -> Survey:
        return comparing.sources(service.history(pool), as_of=as_of)

    return await service.answer(Asked(pool, min_offset), ("sources", as_of), survey, slow=True)


@get("/api/disputes", reply=Disputes)
async def disputes(
    service: Shared,
    pool: Pool = None,
    as_of: AsOf = None,
    start: Start = 0,
    limit: Limit = 50,
    min_offset: MinOffset = None,
) -> Json:
    """List the matches on which sources differ, and that no repair has settled, newest first."""

    def page(pool: str) -> Disputes:
        history = service.history(pool)
        history = history if as_of is None else history.until(end_of(as_of))
        return Disputes(*disputes_in(history, start, limit))

    question = ("disputes", as_of, start, limit)
    return await service.answer(Asked(pool, min_offset), question, page, slow=True)


@get("/api/aliases", reply=list[Alias])
async def aliases(service: Shared, pool: Pool = None, min_offset: MinOffset = None) -> Json:
    """List each name's latest alias. One to itself has been cleared.

    To change one, post an `alias` event with a higher `revision`.
    """

    def listed(pool: str) -> list[Alias]:
        with service.view(pool) as view:
            return [alias for _, alias in sorted(view.aliases.items())]

    return await service.answer(Asked(pool, min_offset), "aliases", listed)


@get("/api/live", reply=MatchesInPlay)
async def live(
    service: Shared,
    pool: Pool = None,
    start: Start = 0,
    limit: Limit = 50,
    min_offset: MinOffset = None,
) -> Json:
    """List the matches in play with their chances, in the order that they started."""

    def page(pool: str) -> MatchesInPlay:
        with service.view(pool) as view:
            ledger, rows = service.follower.ledger, slice(start, start + limit)
            return MatchesInPlay(
                *matches_in_play(ledger, ledger.store.pool_numbers[view.name], rows)
            )

    return await service.answer(Asked(pool, min_offset), ("live", start, limit), page)


ROUTES = [sources, disputes, aliases, live]
