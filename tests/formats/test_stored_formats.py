"""What a release stored must open in every later one. Never regenerate these folders: add one."""

import json
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from stream import open_log, verify
from stream.events.outputs import FORMAT_VERSION
from stream.ledger.outbox import MATCHES
from stream.log.kafka.checkpoints import last_checkpoints
from stream.log.kafka.topics import IDENTITY
from stream.log.kafka.wire import records_of
from stream.workers.follower import writer_for
from tests.faults.topics import admin_of, delete
from tests.support.events import encoded, result
from tests.support.logs import read_outputs, settle
from tests.support.processes import Worker, wait_until

pytestmark = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("v[0-9]*")), ids=lambda folder: folder.name
)


def send_again(log, stored):
    """A gap in the offsets is a commit's marker, so each run of them is a transaction."""
    transactions, counts = defaultdict(lambda: defaultdict(list)), Counter()
    for line in (stored / "topics.jsonl").read_text().splitlines():
        record = json.loads(line)
        place = record["topic"], record["partition"]
        transactions[record["offset"] - counts[place]][place].append(record)
        counts[place] += 1
    for _, by_place in sorted(transactions.items()):
        log.send(
            {
                place: records_of(
                    *([(r[f] or "").encode() for r in some] for f in ("key", "value"))
                )
                for place, some in by_place.items()
            }
        )


def assert_opens_whole_and_goes_on(log, stored):
    recorded = json.loads((stored / "table.json").read_text())
    table = sorted(log.table(), key=lambda row: (row.pool, row.team))
    assert all("kalman" in r.ratings for r in table if r.pool == "default")  # A default since then.
    assert [
        (r.pool, r.team, r.played, {model: r.ratings[model] for model in was["ratings"]})
        for r, was in zip(table, recorded, strict=True)
    ] == [
        (r["pool"], r["team"], r["played"], pytest.approx(r["ratings"], abs=1e-9)) for r in recorded
    ]
    assert verify(log).differences == []
    assert len(read_outputs(log, "rejected")) == 1

    writer_for(log).append(
        encoded([result("m5", "Åby", "Côte Rovers", day=28, pool="league")]), ["league"]
    )
    settle(log)
    last, changes = {}, read_outputs(log, "changes")
    for event in changes:
        for change in event["changes"]:
            key = event["pool"], change["team"], change["model"]
            assert last.get(key, change["before"]) == change["before"]
            last[key] = change["after"]
    announced = Counter((e["pool"], e["match_id"]) for e in changes if e["cause"] == "result")
    assert set(announced.values()) == {1} and ("league", "m5") in announced
    assert last["league", "Åby", "elo"] > recorded[-1]["ratings"]["elo"]


def test_a_stored_sqlite_log_gives_its_recorded_table(stored, tmp_path):
    with open_log(shutil.copy(stored / "log.sqlite", tmp_path)) as log:
        writer_for(log).catch_up()
        assert_opens_whole_and_goes_on(log, stored)


@pytest.mark.kafka
def test_stored_topics_give_their_recorded_table(stored, kafka, prefix, tmp_path):
    with open_log(kafka, prefix) as log:
        send_again(log, stored)
    if stored.name == "v1":
        for later_topic in (IDENTITY, MATCHES):
            delete(admin_of(kafka), prefix + later_topic)

    with open_log(kafka, prefix) as log, Worker("rate", kafka, prefix, tmp_path) as worker:
        worker.wait_until_ready()
        settle(log)
        # This is what makes a worker of an earlier format stop, in any partition that it is given.
        marked = [FORMAT_VERSION] * log.partitions
        wait_until(lambda: [c.format for c in last_checkpoints(log).values()] == marked)
        assert_opens_whole_and_goes_on(log, stored)
