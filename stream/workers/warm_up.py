"""Compiling the kernels before they are needed: `python -m stream.workers.warm_up`."""

from collections.abc import Iterable

import msgspec

from stream.codec.batch import read_batch
from stream.events.inputs import Fixture, Live, PoolSettings, Result, Side, Void
from stream.ledger.ledger import Ledger
from stream.ledger.view import PoolView
from stream.log.kafka.fetches import unpack
from stream.log.kafka.wire import record_batches, records_of
from stream.models.registry import DEFAULT_MODELS, MODELS


def warm_up(models: Iterable[str] = DEFAULT_MODELS, *, sides: bool = False) -> None:
    """Take a scratch ledger down every path, so that no live result waits for the compiler.

    Matches between `sides` of players have kernels of their own, which most pools never need.
    """
    ledger = Ledger()
    first = [
        PoolSettings(models={model: {} for model in models}),
        Fixture(match_id="next", played_at="2000-01-02", home="A", away="B"),
        Live(
            match_id="next", played_at="2000-01-02", home="A", away="B", home_score=1, away_score=0
        ),
        *(
            Result(match_id=n, played_at="2000-01-01", home="A", away="B", outcome="home")
            for n in range(20)
        ),
    ]
    if sides:
        field = [Side([player], place) for place, player in enumerate("ABC")]
        first.append(Result(match_id="race", played_at="2000-01-01", sides=field))
    second_source = msgspec.structs.replace(first[-1], source="another")
    for events in (first, [Void(match_id=0, revision=1)], [second_source]):
        ledger.apply(read_batch([msgspec.json.encode(event) for event in events]))
    PoolView(ledger, "default").standings(until=0)


def warm_up_wire() -> None:
    """Compiling on a consumer's thread would hold up its heartbeats."""
    for batch in record_batches(records_of([b""], [b""])):
        unpack("", 0, 0, batch.with_header(0, 0, 0), ())


if __name__ == "__main__":
    warm_up(MODELS)
    warm_up(MODELS, sides=True)
    warm_up_wire()
