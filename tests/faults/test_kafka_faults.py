import random
import signal

import pytest

from stream import open_log
from tests.faults import scenarios
from tests.faults.checker import faults_in, read_run
from tests.faults.harness import FAULTS, Harness, sabotaged
from tests.support.events import encoded, result
from tests.support.logs import settle
from tests.support.processes import PATIENCE_S, Broker, Worker

pytestmark = pytest.mark.kafka


@pytest.fixture(scope="module")
def broker(java, tmp_path_factory):
    """These tests kill their broker, so they have their own."""
    with Broker(tmp_path_factory.mktemp("kafka"), properties=scenarios.CARELESS) as own:
        yield own


def test_every_record_counts_once_through_every_kind_of_fault(broker, prefix, tmp_path):
    faults = random.Random(1).sample(FAULTS, len(FAULTS))
    found, sent = Harness(broker, prefix, tmp_path, seed=1).run(faults, print)
    assert len(sent) > 1000
    assert found == []


def test_the_checker_fails_a_worker_without_the_transaction(broker, prefix, tmp_path):
    found, _ = Harness(broker, prefix, tmp_path, seed=2).run(["no-transaction"])
    assert any(fault.startswith("rated 2 times") for fault in found)


@pytest.mark.parametrize(
    ("loss", "ending"),
    [
        ("commit-lost-everywhere", "Committing"),
        ("commit-lost-in-changes", "Committing"),
        ("abort-lost-in-changes", "Aborting"),
    ],
)
def test_a_transaction_that_the_broker_left_hanging_counts_once(
    broker, prefix, tmp_path, loss, ending
):
    sent = encoded([result("m", "A", "B", pool="punctual")])
    with open_log(broker.address, prefix) as log:
        log.append(sent, ["punctual"])
        with Worker("rate", broker.address, prefix, tmp_path, *sabotaged(loss)) as doomed:
            assert doomed.process.wait(PATIENCE_S) == -signal.SIGKILL
        with Worker("rate", broker.address, prefix, tmp_path) as worker:
            worker.wait_until_ready()
            settle(log)
    assert ending in worker.output.read_text()
    assert faults_in(read_run(broker.servers, prefix), sent) == []


def test_a_feeds_hanging_transaction_is_committed_and_nothing_is_lost(broker, prefix, tmp_path):
    scenarios.hanging_feed(broker, prefix, tmp_path)


def test_a_running_worker_exits_and_no_client_creates_a_deleted_topic(broker, prefix, tmp_path):
    scenarios.deleted_changes(broker, prefix, tmp_path)
