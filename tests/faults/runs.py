"""Following and judging a run of workers under a live feed."""

from contextlib import suppress

from stream import verify
from stream.errors import LogUnavailableError
from tests.faults.checker import TOPICS, faults_in, read_run
from tests.support.processes import wait_until


def wait_until_rated(log, workers, *, forwarded=False):
    """For what has been sent by now and, if asked, for the copies that workers then forward.

    Nothing restarts a worker here: those that are left must recover by themselves.
    """
    ends = {}

    def rated():
        assert all(worker.alive for worker in workers), "a worker gave up"
        with suppress(LogUnavailableError):
            ends.update(ends or log.end_of_inputs())
            return all(at >= ends[p] for p, at in log.checkpoints().items())

    wait_until(rated, "the workers to catch up")
    if forwarded:
        wait_until_rated(log, workers)


def violations(log, sent):
    """What the checker and `verify` find wrong, once the workers have stopped."""
    # A worker that was killed may have left a transaction open, which would hide records.
    places = log.topic_partitions(*TOPICS)
    wait_until(lambda: log.ends(places) == log.ends(places, committed=True))
    run = read_run(log.cluster.address.removeprefix("kafka://"), log.cluster.prefix)
    return faults_in(run, sent) + [f"verify found {found}" for found in verify(log).differences]
