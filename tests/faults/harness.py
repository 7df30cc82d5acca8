"""Faults, in a seeded order, on real brokers and workers under a live feed.

The soak test is `python -m tests.faults.harness`. It also runs each of `SCENARIOS`.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import ExitStack, nullcontext, suppress

import pytest
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from stream import open_log
from stream.workers.kafka.faust_internals import SESSION_TIMEOUT_S
from tests.faults import scenarios, upgrades
from tests.faults.feed import LiveFeed
from tests.faults.runs import violations, wait_until_rated
from tests.faults.sabotaged_worker import COMMIT_STEPS, SNAPSHOT_STEPS, sabotaged
from tests.support.processes import Broker, Worker, wait_until

FAULTS = ["kill", "terminate", "pause", "join", "leave", "kill-broker", "delete-group"]
FAULTS += [*COMMIT_STEPS, *SNAPSHOT_STEPS]
SCENARIOS = scenarios.SCENARIOS | {upgrades.upgrade_from_0_2: {}}


class Harness:
    def __init__(self, broker, prefix, folder, seed):
        self.broker, self.prefix, self.folder, self.seed = broker, prefix, folder, seed
        self.chance = random.Random(seed)
        self.workers, self.takeovers_s, self.largest_worker_mb = [], [], 0.0
        self._stack = ExitStack()

    def run(self, faults, report=lambda line: None):
        """Returns what the checker finds wrong, and the records that were sent."""
        with self._stack:
            self.log = self._stack.enter_context(open_log(self.broker.address, self.prefix))
            self.join().wait_until_ready()
            with LiveFeed(self.broker.servers, self.prefix + "results", self.seed) as feed:
                for number, fault in enumerate(faults, 1):
                    time.sleep(self.chance.uniform(0.05, 0.5))
                    started = time.monotonic()
                    self.inflict(fault)
                    self.wait_until_rated()
                    report(f"{number:3} {fault:18} {time.monotonic() - started:5.1f} s")
            wait_until_rated(self.log, self.workers, forwarded=True)
            self.largest_worker_mb = max(map(scenarios.memory_mb, self.workers))
            while self.workers:
                assert self.workers.pop().stop() == 0
            return violations(self.log, feed.sent), feed.sent

    def inflict(self, fault):
        if fault in (*COMMIT_STEPS, *SNAPSHOT_STEPS, "no-transaction"):
            doomed = self._start(fault)
            assert doomed.process.wait(180) == -signal.SIGKILL, doomed.output.read_text()
        else:
            getattr(self, fault.replace("-", "_"))()

    def _start(self, sabotage="none"):
        worker = Worker("rate", self.broker.address, self.prefix, self.folder, *sabotaged(sabotage))
        return self._stack.enter_context(worker)

    def join(self):
        if len(self.workers) == 3:  # With a fourth, one that is doomed might get no partition.
            self.leave()
        self.workers.append(self._start())
        return self.workers[-1].wait_until_ready()

    def _victim(self):
        if len(self.workers) < 2:
            self.join()
            self.wait_until_rated()
        return self.workers.pop(self.chance.randrange(len(self.workers)))

    def leave(self):
        assert self._victim().stop(signal.SIGINT) == 0

    def terminate(self):
        assert self._victim().stop(signal.SIGTERM) == 0

    def kill(self):
        self._victim().stop(signal.SIGKILL)
        killed_at = time.monotonic()
        time.sleep(0.2)
        self.wait_until_rated()
        self.takeovers_s.append(time.monotonic() - killed_at)

    def pause(self):
        victim = self._victim()
        victim.process.send_signal(signal.SIGSTOP)
        time.sleep(SESSION_TIMEOUT_S + 1)
        self.wait_until_rated()
        victim.process.send_signal(signal.SIGCONT)
        self.workers.append(victim)
        time.sleep(1)

    def kill_broker(self):
        node = self.chance.randrange(self.broker.brokers)
        self.broker.kill(node)
        if self.broker.brokers > 1:
            self.wait_until_rated()
        self.broker.start(node)
        wait_until(self._replicas_in_sync, "the replicas")

    def delete_group(self):
        while self.workers:
            assert self.workers.pop().stop() == 0

        def deleted():
            with suppress(KafkaException):
                admin = self._admin()
                return not admin.delete_consumer_groups([group])[group].result(30)

        group = self.prefix + "rate"
        wait_until(deleted, "the group to be deleted")
        self.join()

    def _admin(self):
        return AdminClient({"bootstrap.servers": self.broker.servers, "log_level": 0})

    def _replicas_in_sync(self):
        with suppress(KafkaException):
            topics = self._admin().list_topics(timeout=5).topics.values()
            return all(
                len(p.isrs) == len(p.replicas) for t in topics for p in t.partitions.values()
            )

    def wait_until_rated(self):
        wait_until_rated(self.log, self.workers)


def soak(count, brokers, seed):
    """Returns the violations."""
    faults = (FAULTS * count)[:count]
    random.Random(seed).shuffle(faults)
    with tempfile.TemporaryDirectory() as folder, Broker(folder, brokers) as broker:
        harness = Harness(broker, "soak.", folder, seed)
        found, sent = harness.run(faults, lambda line: print(line, flush=True))
    allowed_mb = 600 + 500 * len(sent) / 2**20  # As docs/operations.md says under sizing.
    if harness.largest_worker_mb > allowed_mb:
        found.append("a worker holds more memory than the docs allow")
    print(", ".join(f"{count} {fault}" for fault, count in sorted(Counter(faults).items())))
    print(f"Slowest takeover after kill -9: {max(harness.takeovers_s, default=0):.1f} s")
    print(f"Largest worker at the end: {harness.largest_worker_mb:.0f} MB of {allowed_mb:.0f}")
    print(f"{len(faults)} faults, {len(sent):,} records", flush=True)
    return found


def run_scenario(scenario):
    """Returns the violations."""
    name, started, properties = scenario.__name__, time.monotonic(), SCENARIOS[scenario]
    with (
        tempfile.TemporaryDirectory() as folder,
        nullcontext() if properties is None else Broker(folder, properties=properties) as broker,
    ):
        try:
            outcome, found = scenario(broker, "soak.", folder) or "passed", []
        except (Exception, pytest.fail.Exception):
            traceback.print_exc()
            outcome, found = "FAILED", [f"{name} failed"]
    print(f"{name:26} {time.monotonic() - started:5.0f} s  {outcome}", flush=True)
    return found


def main():
    names = [scenario.__name__ for scenario in SCENARIOS]
    parser = argparse.ArgumentParser(description="Inflict faults, then check every output.")
    parser.add_argument("--faults", type=int, default=105, help="how many, under the live feed")
    parser.add_argument("--brokers", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scenarios", nargs="*", choices=names, default=names)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["RATINGS_SNAPSHOTS"]:
        found = [v for s in SCENARIOS if s.__name__ in args.scenarios for v in run_scenario(s)]
        if args.faults:
            found += soak(args.faults, args.brokers, args.seed)
    print(*found[:20], f"{len(found)} violations", sep="\n")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
