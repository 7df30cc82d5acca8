import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from stream import RatingsError, open_log
from stream.events.outputs import FORMAT_VERSION
from stream.log.kafka.topics import ALL_TOPICS, CHECKPOINTS
from stream.log.kafka.wire import records_of
from stream.workers.follower import writer_for
from tests.support.events import encoded, result
from tests.support.processes import Worker

LATER = FORMAT_VERSION + 1


def test_a_sqlite_log_of_a_later_format_is_refused_and_left_as_it_was(tmp_path):
    path = Path(shutil.copy(Path(__file__).parent / f"v{FORMAT_VERSION}/log.sqlite", tmp_path))
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {LATER}")
    before = path.read_bytes()
    with pytest.raises(RatingsError, match="Upgrade rating-stream"), open_log(path) as log:
        writer_for(log).append(encoded([result("m", "A", "B")]), ["default"])
    assert path.read_bytes() == before


@pytest.mark.kafka
def test_a_worker_that_meets_a_later_format_rates_nothing_and_says_to_upgrade(
    kafka, prefix, tmp_path
):
    with open_log(kafka, prefix) as log:
        log.append(encoded([result("m", "A", "B")]), ["default"])
        checkpoint = records_of([b"0"], [json.dumps({"format": LATER}).encode()])
        log.send({(CHECKPOINTS, log.home_of("default")): checkpoint})
        places = log.topic_partitions(*(topic for topic in ALL_TOPICS if topic != CHECKPOINTS))
        with Worker("rate", kafka, prefix, tmp_path) as worker:
            assert worker.process.wait(180) == 1
        assert {topic for (topic, _), end in log.ends(places).items() if end} == {
            "results",
            "identity",
        }
    assert f"format {LATER}" in worker.output.read_text()
    assert "Upgrade rating-stream" in worker.output.read_text()
