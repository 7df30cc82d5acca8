import itertools
import random
import resource
import signal
import subprocess
import sys
import time

import msgspec

from stream import open_log
from stream.workers.follower import writer_for
from tests.faults.checker import faults_in
from tests.faults.feed import untidy_records
from tests.support.processes import ROOT

BATCH = 50
# Appends some pools of a feed from a given batch on, and prints each batch once it is stored.
WRITER = f"""
import itertools, sys
from stream import RatingsError, open_log
from stream.workers.follower import writer_for
from tests.faults.feed import untidy_records

path, pools, first, end = sys.argv[1], tuple(sys.argv[2]), *map(int, sys.argv[3:])
records = (record for pool, record in untidy_records(1) if pool.endswith(pools))
writer = writer_for(open_log(path))
for number in range(end):
    batch = list(itertools.islice(records, {BATCH}))
    if number >= first:
        try:
            writer.append(batch, [])
        except RatingsError as error:
            sys.exit(str(error))
        print(number, flush=True)
"""


def start_writer(path, first, end, pools="0123", **options):
    command = [sys.executable, "-c", WRITER, path, pools, str(first), str(end)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=ROOT, text=True, **pipes, **options)


def feed(batches, pools="0123"):
    records = (record for pool, record in untidy_records(1) if pool.endswith(tuple(pools)))
    return list(itertools.islice(records, batches * BATCH))


def stored_run(path):
    with open_log(path) as log:
        writer_for(log).catch_up()
        run = {"results": [record for part in log.inputs({}) for record in part.records]}
        run["table"] = [msgspec.json.encode(row) for row in log.table()]
        for topic in ("changes", "forecasts", "rejected", "matches"):
            run[topic], cursor = [], {}
            while (found := log.outputs([topic], cursor))[0]:
                run[topic] += [output.value for output in found[0]]
                cursor = found[1]
    return run


def stored_batches(path):
    with open_log(path) as log:
        batches, partial = divmod(log.end_of_inputs()[0], BATCH)
    assert partial == 0
    return batches


def test_killing_a_writer_loses_nothing_acknowledged_and_repeats_nothing(tmp_path):
    path, chance, stored = tmp_path / "ratings.db", random.Random(1), 0
    for _ in range(5):
        with start_writer(path, stored, 100_000) as writer:
            acknowledged = [writer.stdout.readline()]
            time.sleep(chance.uniform(0, 0.05))
            writer.send_signal(signal.SIGKILL)
            acknowledged += writer.stdout.readlines()
        stored = stored_batches(path)
        assert stored > int(acknowledged[-1])
    assert faults_in(stored_run(path), feed(stored)) == []


def test_two_writers_at_once_each_have_their_records_rated_once(tmp_path):
    path = tmp_path / "ratings.db"
    writers = [start_writer(path, 0, 80, pools) for pools in ("01", "23")]
    assert [writer.communicate(timeout=200)[1] for writer in writers] == ["", ""]
    assert faults_in(stored_run(path), feed(80, "01") + feed(80, "23")) == []


def test_a_full_disk_is_a_clear_error_and_the_log_goes_on_when_there_is_room(tmp_path):
    path = tmp_path / "ratings.db"
    start_writer(path, 0, 1).communicate(timeout=200)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    done, error = start_writer(path, 1, 10_000, preexec_fn=limit_file_size).communicate(timeout=200)
    assert error.startswith(f"Cannot use the log {path}")
    stored = stored_batches(path)
    assert stored == int(done.split()[-1]) + 1
    assert start_writer(path, stored, stored + 5).communicate(timeout=200)[1] == ""
    assert faults_in(stored_run(path), feed(stored + 5)) == []
