"""A log knows its own topics, and keeps within their limits."""

import asyncio
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from types import SimpleNamespace

import msgspec
import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import ConfigResource, NewPartitions

from stream import RatingsError, export, open_log, verify
from stream.errors import LogUnavailableError
from stream.events.outputs import Checkpoint
from stream.log.kafka.cluster import home_partition
from stream.log.kafka.transactions import TransactionalProducer
from stream.log.kafka.wire import records_of
from stream.workers.health import Health
from stream.workers.kafka import rating
from stream.workers.kafka.assignment import Assignment
from tests.faults import scenarios
from tests.faults.topics import create_again, delete, done, exists, refusal
from tests.support.events import encoded, result

pytestmark = pytest.mark.kafka
ONE = encoded([result("m", "A", "B")]), ["default"]


def store_checkpoint(log, version):
    stored = msgspec.json.encode(Checkpoint(version, 1, 0, log.partitions, 0, {}))
    log.send({("checkpoints", 0): records_of([b"0"], [stored])})
    list(log.read({}, log.ends([("checkpoints", 0)])))


def exported(log, **options):
    export(file := BytesIO(), log, **options)
    return [msgspec.json.decode(line)["match_id"] for line in file.getvalue().splitlines()]


def as_format_1(kafka, prefix, admin):
    with open_log(kafka, prefix) as log:
        log.append(*ONE)
        store_checkpoint(log, 1)
    for topic in ("identity", "matches"):
        delete(admin, prefix + topic)


def test_results_that_were_deleted_and_grew_again_are_refused_by_every_process(
    kafka, prefix, admin
):
    with open_log(kafka, prefix) as running:
        running.append(*ONE)
        create_again(admin, prefix + "results")
        feed = Producer({"bootstrap.servers": kafka.removeprefix("kafka://")})
        for partition in [0, 1, 2, 3] * 5:
            feed.produce(prefix + "results", ONE[0][0], partition=partition)
        feed.flush()
        for use in (lambda: running.append(*ONE), running.check, lambda: list(running.inputs({}))):
            with pytest.raises(
                RatingsError, match=r"results was deleted and created again.*export"
            ):
                use()
    with open_log(kafka, prefix) as log:
        assert log.identity != running.identity
        for use in (lambda: log.append(*ONE), lambda: verify(log), log.table):
            with pytest.raises(RatingsError, match="results was deleted and created again"):
                use()
        with pytest.raises(RatingsError, match="results was deleted and created again"):
            exported(log)  # It would replace a whole backup with a part.


@pytest.mark.parametrize("topic", ["results", "changes", "checkpoints", "identity"])
def test_a_deleted_topic_is_never_created_again_and_the_results_can_be_saved(
    kafka, prefix, admin, topic
):
    with open_log(kafka, prefix) as log:
        log.append(*ONE)
        store_checkpoint(log, 2)
    delete(admin, prefix + topic)
    assert f"{prefix}{topic} has been deleted" in refusal(kafka, prefix)
    assert not exists(admin, prefix + topic)
    if topic != "results":
        with open_log(kafka, prefix) as log:
            assert exported(log) == ["m"]
            assert set(log.checkpoints().values()) == {0}
            with pytest.raises(RatingsError, match="has been deleted"):
                log.outputs(["changes"], {})


def test_a_log_that_has_been_given_more_partitions_is_exported_whole(kafka, prefix, admin):
    pools = [f"pool-{number}" for number in range(12)]

    def records(match_id):
        return encoded([result(match_id, "A", "B", pool=pool) for pool in pools])

    with open_log(kafka, prefix) as log:
        log.append(records("before"), pools)
        for partition, end in log.end_of_inputs().items():
            stored = msgspec.json.encode(Checkpoint(2, 1, partition, log.partitions, end, {}))
            log.send({("checkpoints", partition): records_of([b"%d" % partition], [stored])})
    done(admin.create_partitions([NewPartitions(prefix + "results", 7)]))
    feed = Producer({"bootstrap.servers": kafka.removeprefix("kafka://")})
    for pool, record in zip(pools, records("after"), strict=True):
        feed.produce(prefix + "results", record, partition=home_partition(pool.encode(), 7))
    feed.flush()
    assert "ratings export" in refusal(kafka, prefix)
    with open_log(kafka, prefix) as log:
        assert sorted(exported(log)) == ["after"] * 12 + ["before"] * 12
        assert exported(log, pool=pools[0]) == ["before", "after"]


def test_a_log_of_format_1_gains_its_new_topics_and_an_identity(kafka, prefix, admin):
    as_format_1(kafka, prefix, admin)
    with open_log(kafka, prefix) as log:
        log.check()
        assert len(log.topic_partitions("matches")) == log.partitions
    create_again(admin, prefix + "forecasts")
    assert "forecasts was deleted and created again" in refusal(kafka, prefix)


def test_a_log_of_format_1_that_has_lost_a_topic_is_not_taken_for_new(kafka, prefix, admin):
    as_format_1(kafka, prefix, admin)
    delete(admin, prefix + "results")
    assert "results has been deleted" in refusal(kafka, prefix)
    assert not exists(admin, prefix + "results")


def test_processes_that_start_together_make_one_log_that_confluent_cloud_allows(
    kafka, prefix, admin
):
    def identity(_):
        with open_log(kafka, prefix) as log:
            log.check()
            return log.identity

    with ThreadPoolExecutor(4) as threads:
        (only,) = set(threads.map(identity, range(4)))
    (config,) = done(admin.describe_configs([ConfigResource("topic", prefix + "table")]))
    assert only and int(config["segment.bytes"].value) >= 52_428_800


def test_topics_are_neither_created_nor_used_with_too_few_replicas(
    kafka, prefix, admin, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setenv("RATINGS_REPLICAS", "3")
        with pytest.raises(LogUnavailableError, match="too few brokers up to keep 3 copies"):
            open_log(kafka, prefix)
    assert not exists(admin, prefix + "results")
    open_log(kafka, prefix).close()
    monkeypatch.setenv("RATINGS_REPLICAS", "3")
    assert "kafka-reassign-partitions.sh" in refusal(kafka, prefix)


def test_outputs_fit_a_small_message_limit(kafka, prefix, tmp_path):
    scenarios.small_messages(SimpleNamespace(address=kafka), prefix, tmp_path)


def test_a_write_after_the_broker_has_disowned_its_producer_is_stored_once(kafka, prefix):
    with open_log(kafka, prefix) as log:
        log.append(*ONE)

        async def fence():
            async with TransactionalProducer(log.cluster, log._publisher._kept.name):
                pass

        log.run(fence())
        log.append(*ONE)
        assert [record for read in log.inputs({}) for record in read.records] == ONE[0] * 2


def test_a_ledger_that_a_failed_commit_spoilt_is_freed_before_the_next_is_built(
    kafka, prefix, monkeypatch
):
    ledgers, alive, commit = [], [], rating.Committer.commit

    class Watched(rating.Partition):
        def __init__(self, *arguments):
            alive.append(sum(ledger() is not None for ledger in ledgers))
            super().__init__(*arguments)
            ledgers.append(weakref.ref(self))

    async def refuse_results(self, rated):
        if rated.outbox.results:
            raise LogUnavailableError("refused")
        await commit(self, rated)

    async def fail_three_times(log, job, fetch):
        for _ in range(3):
            assignment = Assignment([fetch.partition], lambda *_: None, asyncio.Event())
            working = asyncio.ensure_future(job.work(assignment))
            while not (assignment.ready or working.done()):
                await asyncio.sleep(0.01)
            assignment.deliver(fetch)
            await asyncio.wait([working])
            assert str(working.exception()) == "refused"
            del working

    monkeypatch.setattr(rating, "Partition", Watched)
    monkeypatch.setattr(rating.Committer, "commit", refuse_results)
    with open_log(kafka, prefix) as log:
        (home,) = log.append(*ONE)
        (fetch,) = log.read({}, {("results", home): 1})
        gc.disable()
        try:
            asyncio.run(fail_three_times(log, rating.RatingJob(log, Health()), fetch))
        finally:
            gc.enable()
    assert alive == [0, 0, 0]
