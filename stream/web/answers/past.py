"""Questions with `known_at`, which are answered from a ledger of their own."""

import asyncio
from collections import OrderedDict
from typing import Annotated

from litestar.di import Provide

from stream.library.dates import known_before
from stream.web.routes.parameters import named
from stream.web.service import Service
from stream.workers.past import PastFollower

_KEPT_LEDGERS = 2

KnownAt = Annotated[str | None, named("Use only the inputs recorded by this date or time.")]


def service_as_known(present: Service) -> Provide:
    """Gives a route its `service`. Each new time costs a fold of the log, so they take turns."""
    kept, turn = OrderedDict[int, Service](), asyncio.Lock()

    async def provide(known_at: KnownAt = None) -> Service:
        if (time := known_before(known_at)) is None:
            return present
        async with turn:
            if not (past := kept.pop(time, None)):
                while len(kept) >= _KEPT_LEDGERS:
                    kept.popitem(last=False)
                follower = await present.ask_log(lambda: PastFollower(present.log, time))
                past = present.answering_from(follower)
            await present.run(lambda: past.follower.catch_up(wait=False), slow=True)
            kept[time] = past
        return past

    return Provide(provide)
