"""`ratings`, with the sabotage that the variable SABOTAGE names."""

import asyncio
import os
import signal

from aiokafka import AIOKafkaProducer
from aiokafka.producer.transaction_manager import TransactionManager

from stream.cli.main import main
from stream.log.kafka.transactions import TransactionalProducer

# For each step of the commit: the producer's method, and whether to die before or after it.
COMMIT_STEPS = {
    "after-begin": ("begin_transaction", "after"),
    "after-a-send": ("send_batch", "after"),
    "after-the-offsets": ("send_offsets_to_transaction", "after"),
    "before-commit": ("commit_transaction", "before"),
    "during-commit": ("commit_transaction", "during"),
    "after-commit": ("commit_transaction", "after"),
}
_CALLS_TO_LIVE = 12


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_at(method, when):
    original, calls = getattr(AIOKafkaProducer, method), iter(range(_CALLS_TO_LIVE))

    async def fatal(*args, **kwargs):
        if next(calls, None) is not None:
            return await original(*args, **kwargs)
        if when == "during":
            asyncio.get_running_loop().call_later(0.0005, die)
        if when != "before" and (sending := await original(*args, **kwargs)):
            await sending
        return die()

    setattr(AIOKafkaProducer, method, fatal)


def take_out_the_transaction():
    """Outputs become visible before the checkpoint does, and the worker dies between the two."""
    commit, calls = TransactionalProducer.commit, iter(range(_CALLS_TO_LIVE))

    async def piecemeal(self, outputs, *checkpoint):
        await commit(self, outputs)
        if any(topic == "changes" for topic, _ in outputs) and next(calls, None) is None:
            die()
        await commit(self, {}, *checkpoint)

    TransactionalProducer.commit = piecemeal


def lose_markers(topics, finish):
    """Leave the first results' transaction hanging in some topics, as KAFKA-20734 does.

    The broker marks only the partitions that it was told of, and must be set not to check that.
    """
    add, commit = TransactionManager.maybe_add_partition_to_txn, TransactionalProducer.commit

    def add_some(self, place):
        if place.topic.rpartition(".")[2] not in topics:
            add(self, place)

    async def hang(self, outputs, *checkpoint):
        if not any(topic == "changes" for topic, _ in outputs):
            return await commit(self, outputs, *checkpoint)
        TransactionManager.maybe_add_partition_to_txn = add_some
        await commit(self, outputs, *checkpoint[:-1], checkpoint[-1] if finish else lambda _: die())
        return die()

    TransactionalProducer.commit = hang


def break_a_pool():
    from stream.ledger.ledger import Ledger

    update = Ledger._update

    def faulty(self, batch, outbox):
        if "cursed" in batch.pools():
            raise ZeroDivisionError("planted")
        return update(self, batch, outbox)

    Ledger._update = faulty


if __name__ == "__main__":
    match os.environ["SABOTAGE"]:
        case "no-transaction":
            take_out_the_transaction()
        case "core-bug":
            break_a_pool()
        case "commit-lost-everywhere":
            lose_markers({"changes", "forecasts", "table", "checkpoints"}, finish=True)
        case "commit-lost-in-changes":
            lose_markers({"changes"}, finish=True)
        case "abort-lost-in-changes":
            lose_markers({"changes"}, finish=False)
        case step:
            die_at(*COMMIT_STEPS[step])
    main()
