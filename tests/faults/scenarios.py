"""Faults that need a log of their own. Each takes a broker, a prefix and a folder, and asserts."""

import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from aiokafka.producer.transaction_manager import TransactionManager
from confluent_kafka import Producer

from stream import RatingsError, open_log, verify
from stream.errors import LogUnavailableError
from stream.log.kafka.hanging import commit_hanging_transactions
from tests.faults.sabotaged_worker import sabotaged
from tests.faults.topics import admin_of, configure, create_again, delete, exists
from tests.support.events import encoded, result, settings
from tests.support.logs import read_outputs, settle
from tests.support.processes import ROOT, Broker, Worker, ratings, wait_until

# It creates any topic that a client asks after, and lets a test leave a transaction hanging.
CARELESS = {
    "auto.create.topics.enable": "true",
    "transaction.partition.verification.enable": "false",
}
FORGETFUL = {
    "transactional.id.expiration.ms": 2000,
    "transaction.remove.expired.transaction.cleanup.interval.ms": 500,
}


def memory_mb(worker):
    listing = ["ps", "-o", "rss=", "-p", str(worker.process.pid)]
    return int(subprocess.check_output(listing)) / 1024


def cpu_s(worker):
    fields = Path(f"/proc/{worker.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def publish(log, events, pool="default"):
    records = encoded(events)
    log.append(records, [pool] * len(records))
    return records


def deleted_changes(broker, prefix, folder):
    admin = admin_of(broker.address)
    with (
        open_log(broker.address, prefix) as log,
        Worker("rate", broker.address, prefix, folder) as worker,
    ):
        publish(log, [result("m", "A", "B")])
        settle(log)
        _, cursor = log.outputs(["changes"], {})
        delete(admin, prefix + "changes")
        assert worker.process.wait(60) == 1
        assert "changes has been deleted" in worker.output.read_text()
        with pytest.raises(RatingsError, match="changes has been deleted"):
            log.outputs(["changes"], cursor, wait_s=30)
    assert not exists(admin, prefix + "changes")


def regrown_results(broker, prefix, folder):
    with (
        open_log(broker.address, prefix) as log,
        Worker("rate", broker.address, prefix, folder) as worker,
    ):
        publish(log, [result("m", "A", "B")])
        settle(log)
        create_again(admin_of(broker.address), prefix + "results")
        feed = Producer({"bootstrap.servers": broker.servers})
        for number, record in enumerate(encoded(result(n, "C", "D") for n in range(40))):
            feed.produce(prefix + "results", record, partition=number % 4)
        feed.flush()
        assert worker.process.wait(60) == 1
    for command in (["verify"], ["worker", "rate"]):
        refused = ratings(*command, "--log", broker.address, "--prefix", prefix)
        assert refused.returncode == 1 and "another --prefix" in refused.stderr


def hanging_feed(broker, prefix, folder):
    add = TransactionManager.maybe_add_partition_to_txn

    def add_another(self, partition):
        add(self, partition._replace(topic=prefix + "valuations"))

    # The broker marks the end of a transaction only in the partitions that it was told of.
    misled = mock.patch.object(TransactionManager, "maybe_add_partition_to_txn", add_another)
    with open_log(broker.address, prefix) as log, misled:
        sent = publish(log, [result("acknowledged", "A", "B")])
    with open_log(broker.address, prefix) as log:
        sent += publish(log, [result("later", "A", "B")])
        assert list(log.inputs({}, wait=False)) == []
        wait_until(lambda: any(t.committed for t in log.run(commit_hanging_transactions(log))))
        assert [record for read in log.inputs({}) for record in read.records] == sent
        assert log.run(commit_hanging_transactions(log)) == []


def small_messages(broker, prefix, folder):
    open_log(broker.address, prefix).close()
    admin, chance = admin_of(broker.address), random.Random(1)
    for topic in ("changes", "forecasts", "table", "rejected"):
        configure(admin, prefix + topic, "max.message.bytes", 100_000)
    with open_log(broker.address, prefix) as log:
        names = [chance.randbytes(20).hex() for _ in range(6_000)]
        publish(log, (result(n, *chance.sample(names, 2)) for n in range(6_000)))
        log.append([junk := chance.randbytes(200_000)], ["default"])
        with Worker("rate", broker.address, prefix, folder) as worker:
            settle(log)
        assert "Rejoining" not in worker.output.read_text()
        assert sum(row.played for row in log.table()) == 12_000
        assert [event["size"] for event in read_outputs(log, "rejected")] == [len(junk)]
        with pytest.raises(RatingsError, match=r"results accepts 1,048,588\. Raise"):
            log.append([chance.randbytes(1_100_000)], ["default"])


def expired_transactional_id(broker, prefix, folder):
    with (
        open_log(broker.address, prefix) as log,
        Worker("rate", broker.address, prefix, folder).wait_until_ready(),
    ):
        for number in range(2):
            publish(log, [result(number, "A", "B")])
            settle(log)
            time.sleep(5)
        assert [row.played for row in log.table()] == [2, 2]


def restatement_under_a_quota(broker, prefix, folder, teams=400_000):
    chance = random.Random(1)
    names = [chance.randbytes(16).hex() for _ in range(teams)]
    with open_log(broker.address, prefix) as log:
        publish(log, (result(n, names[n], names[n + 1]) for n in range(0, teams, 2)))
        with Worker("rate", broker.address, prefix, folder) as worker:
            settle(log)
            _set_quota(broker, "--add-config", f"producer_byte_rate={2**20}")
            try:
                started = time.monotonic()
                publish(log, [settings({"elo": {"k": 31}, "poisson": {}})])
                # The end may be read before the commit's marker lands, so a checkpoint can pass it.
                log.wait_for_checkpoints(log.end_of_inputs(), timeout_s=600)
                took_s = time.monotonic() - started
            finally:
                _set_quota(broker, "--delete-config", "producer_byte_rate")
        assert "will get 900 s" in worker.output.read_text(), "the quota did not bite"
        assert verify(log).differences == []
    return f"{teams:,} teams restated in {took_s:.0f} s"


def _set_quota(broker, *change):
    jars = subprocess.check_output([sys.executable, ROOT / "deploy/local-kafka", "classpath"])
    tool = ["java", "-cp", jars.strip(), "kafka.admin.ConfigCommand", "--alter", *change]
    where = ["--bootstrap-server", broker.servers, "--client", "ratings"]
    subprocess.run([*tool, *where], check=True, capture_output=True)


def dropped_ledgers(broker, prefix, folder, results=400_000):
    """Rebalances, then commits that fail, must leave a worker about the size that it was."""
    pools = [f"pool {number}" for number in range(16)]

    def publish_to_all(numbers):
        for pool in pools:
            publish(log, (result(f"m{n:07}", f"T{n % 20}", "U", pool=pool) for n in numbers), pool)

    with open_log(broker.address, prefix) as log:
        publish_to_all(range(results // len(pools)))
        failing = sabotaged("commits-fail-on-a-signal")
        with Worker("rate", broker.address, prefix, folder, *failing) as worker:
            settle(log)
            first = memory_mb(worker)
            for _ in range(4):
                with Worker("rate", broker.address, prefix, folder) as other:
                    assert other.wait_until_ready().stop() == 0
                worker.wait_until_ready()
            rebalanced = memory_mb(worker)

            worker.process.send_signal(signal.SIGUSR1)
            publish_to_all([results])
            wait_until(lambda: worker.output.read_text().count("Rejoining") >= 8, "failures", 300)
            worker.process.send_signal(signal.SIGUSR1)
            settle(log)
            failed = memory_mb(worker)
    report = f"{first:.0f} MB, {rebalanced:.0f} after rebalances, {failed:.0f} after failed commits"
    assert max(rebalanced, failed) < 1.3 * first, report
    return report


def absent_broker(broker, prefix, folder):
    with (
        open_log(broker.address, prefix) as log,
        Worker("rate", broker.address, prefix, folder).wait_until_ready() as worker,
    ):
        for number in range(40):
            publish(log, [result("m", "A", "B", pool=f"pool {number}")], f"pool {number}")
        broker.kill()
        before = cpu_s(worker)
        time.sleep(10)
        share = (cpu_s(worker) - before) / 10
        broker.start()
        worker.wait_until_ready()
        settle(log)
        assert len(log.table()) == 80
    assert share < 0.1, f"the worker used {share:.0%} of a core"
    return f"{share:.0%} of a core"


def cluster_still_starting(_, prefix, folder):
    starting = Broker(Path(folder, "starting"), brokers=3)
    try:
        with ThreadPoolExecutor(2) as threads:  # Neither is up until both form a quorum.
            list(threads.map(starting.start, range(2)))
        with pytest.raises(LogUnavailableError, match="too few brokers"):
            open_log(starting.address, prefix)
        with Worker("rate", starting.address, prefix, folder) as worker:
            starting.start(2)
            worker.wait_until_ready()
        with open_log(starting.address, prefix) as log:
            assert {topic.replicas for topic in log.topics.values()} == {3}
    finally:
        starting.kill()


# Each with the settings of the single broker that it needs.
SCENARIOS = {
    deleted_changes: CARELESS,
    regrown_results: {},
    hanging_feed: CARELESS,
    small_messages: {},
    expired_transactional_id: FORGETFUL,
    restatement_under_a_quota: {},
    dropped_ledgers: {},
    absent_broker: {},
    cluster_still_starting: None,
}
