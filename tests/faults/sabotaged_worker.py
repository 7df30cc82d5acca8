"""`ratings`, with the sabotage that the variable SABOTAGE names, and frequent snapshots."""

import asyncio
import os
import signal
import sys

from aiokafka import AIOKafkaProducer
from aiokafka.producer.transaction_manager import TransactionManager

from stream.cli.main import main
from stream.errors import LogUnavailableError
from stream.log.kafka.transactions import TransactionalProducer
from stream.log.snapshots import folder
from stream.log.snapshots.file import Contents
from stream.workers import snapshotting
from tests.support.processes import ROOT

# For each step of the commit: the producer's method, and whether to die before or after it.
COMMIT_STEPS = {
    "after-begin": ("begin_transaction", "after"),
    "after-a-send": ("send_batch", "after"),
    "after-the-offsets": ("send_offsets_to_transaction", "after"),
    "before-commit": ("commit_transaction", "before"),
    "during-commit": ("commit_transaction", "during"),
    "after-commit": ("commit_transaction", "after"),
}
SNAPSHOT_STEPS = ("during-a-snapshot", "before-a-snapshots-seal")
_CALLS_TO_LIVE = 12


def sabotaged(sabotage):
    """The `command` and `env` of a Worker."""
    command = [sys.executable, "-m", "tests.faults.sabotaged_worker"]
    return command, os.environ | {"SABOTAGE": sabotage, "PYTHONPATH": str(ROOT)}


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


def snapshot_often():
    snapshotting.FEWEST_RECORDS = snapshotting.MOST_RECORDS = 20
    snapshotting.REST = 1


def die_in_a_snapshot(step):
    """After a few whole ones, so that the next worker has one to start from."""
    write, seal, calls = Contents.write_to, folder._seal, iter(range(3))

    def write_half(self, file):
        write(self, file)
        if next(calls, None) is None:
            file.truncate(file.tell() // 2)
            die()

    if step == "during-a-snapshot":
        Contents.write_to = write_half
    else:
        folder._seal = lambda *given: die() if next(calls, None) is None else seal(*given)


def take_out_the_transaction():
    """Outputs become visible before the checkpoint does, and the worker dies between the two."""
    send, calls = TransactionalProducer.send, iter(range(_CALLS_TO_LIVE))

    async def piecemeal(self, writes):
        offsets = await send(self, writes)
        if any(topic == "changes" for topic, _ in writes):
            await self.commit()
            if next(calls, None) is None:
                die()
            await self.begin([])
        return offsets

    TransactionalProducer.send = piecemeal


def lose_markers(topics, finish):
    """Leave the first results' transaction hanging in some topics, as KAFKA-20734 does.

    The broker marks only the partitions that it was told of, and must be set not to check that.
    """
    add, begin = TransactionManager.maybe_add_partition_to_txn, TransactionalProducer.begin

    def add_some(self, partition):
        if partition.topic.rpartition(".")[2] not in topics:
            add(self, partition)

    async def begin_to_hang(self, partitions):
        if any(topic == "changes" for topic, _ in partitions):
            TransactionManager.maybe_add_partition_to_txn = add_some
            last_step = getattr(self, name := "commit" if finish else "send")

            async def fatal(*arguments):
                await last_step(*arguments)
                die()

            setattr(self, name, fatal)
        await begin(self, partitions)

    TransactionalProducer.begin = begin_to_hang


def fail_commits_on_a_signal():
    """Each SIGUSR1 turns on, or off, the failure of every transaction that has changes."""
    send, signals = TransactionalProducer.send, []

    async def refuse(self, writes):
        if len(signals) % 2 and any(topic == "changes" for topic, _ in writes):
            raise LogUnavailableError("The commit was sabotaged.")
        return await send(self, writes)

    signal.signal(signal.SIGUSR1, lambda number, _: signals.append(number))
    TransactionalProducer.send = refuse


def break_a_pool():
    from stream.ledger.ledger import Ledger

    update = Ledger._update

    def faulty(self, batch, outbox):
        if "cursed" in batch.pools():
            raise ZeroDivisionError("planted")
        return update(self, batch, outbox)

    Ledger._update = faulty


if __name__ == "__main__":
    if os.environ["SABOTAGE"] != "commits-fail-on-a-signal":  # That one's memory is measured.
        snapshot_often()
    match os.environ["SABOTAGE"]:
        case "none":
            pass
        case step if step in SNAPSHOT_STEPS:
            die_in_a_snapshot(step)
        case "no-transaction":
            take_out_the_transaction()
        case "commits-fail-on-a-signal":
            fail_commits_on_a_signal()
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
