"""Record the current stored format in a new folder: `python -m tests.formats.record`.

The identity topic is left out, as it names the topics of one broker. The data is made up.
"""

import json
import tempfile
from pathlib import Path

from stream import open_log
from stream.events.outputs import FORMAT_VERSION
from stream.ledger.outbox import TOPICS
from stream.log.kafka.topics import CHECKPOINTS, RESULTS
from stream.workers.follower import writer_for
from tests.support.events import alias, contest, encoded, fixture, result, settings, void
from tests.support.logs import settle
from tests.support.processes import Broker, Worker

MODELS = {"elo": {"k": 30}, "fast": {"model": "elo", "k": 60, "trial": True}, "kalman": {}}
LEAGUE = {"pool": "league"}
OFFICE, AGENCY = LEAGUE | {"source": "office"}, LEAGUE | {"source": "agency"}
SCORE_SO_FAR = {"type": "live", "minute": 70, "home_score": 2, "away_score": 0}
PARTLY = {"players": ["A", "C"], "score": 11, "shares": [1, 0.5]}
APPENDS = [
    [
        settings(MODELS, match_minutes=80, **LEAGUE),
        {"type": "sources", "trust": ["office", "agency"], "within_hours": 2, **LEAGUE},
        result("m1", "Åby", "Brook Town", 2, 0, stats={"home_shots": 9, "away_shots": 4}, **OFFICE),
        result("m2", "Cote", "Åby", 1, 1, day=8, **OFFICE),
        result("m3", "Brook Town", "Côte Rovers", 0, 3, day=15, **OFFICE),
        result("m4", "Åby", "Dale", day=20, **OFFICE),
        fixture("m5", "Åby", "Côte Rovers", **LEAGUE),
        result("m6", "Åby", "Åby", **LEAGUE),
        result("v1", "model-x", "model-y", labels={"judge": 7}, numbers={"words": [120, 80]}),
        result("v2", "model-z", "model-y", recorded_at="2024-01-02T09:00:00Z"),
        settings({"weng-lin": {}, "elo": {}}, pool="club"),
        contest("doubles", PARTLY, {"players": ["B", "D"], "score": 7}, pool="club"),
        contest("race", *"ABC", day=2, pool="club"),
    ],
    [
        result("w1", "Brook Town", "Åby", 0, 2, **AGENCY),
        result("w3", "Brook Town", "Côte Rovers", 1, 3, day=15, **AGENCY),
        result("m7", "Dale", "Brook Town", day=21, status="postponed", **OFFICE),
        fixture("m5", "Åby", "Côte Rovers", **LEAGUE) | SCORE_SO_FAR,
    ],
    [
        alias("Cote", "Côte Rovers", **LEAGUE),
        void("m4", **OFFICE),
        result("m3", "Brook Town", "Côte Rovers", 3, 3, day=15, revision=1, by_hand=True, **LEAGUE),
    ],
]


def fill(log):
    writer = writer_for(log)
    for events in APPENDS:
        writer.append(encoded(events), [event.get("pool", "default") for event in events])
        settle(log)
    rows = sorted(log.table(), key=lambda row: (row.pool, row.team))
    return [{f: getattr(row, f) for f in ("pool", "team", "played", "ratings")} for row in rows]


def stored_records(log):
    for place in log.topic_partitions(RESULTS, *TOPICS, CHECKPOINTS):
        for fetch in log.read({place: 0}, log.ends([place])):
            for offset, key, value in zip(fetch.offsets, fetch.keys, fetch.values, strict=True):
                where = {"topic": place[0], "partition": place[1], "offset": int(offset)}
                yield where | {"key": key.decode(), "value": value.decode() or None}


def record(folder, kafka, scratch):
    folder.mkdir()  # A folder that exists has been released, and must stay as it is.
    with open_log(folder / "log.sqlite") as log:
        table = fill(log)
    (folder / "table.json").write_text(json.dumps(table, indent=1) + "\n")
    with open_log(kafka, "stored.") as log, Worker("rate", kafka, "stored.", scratch) as worker:
        worker.wait_until_ready()
        assert fill(log) == table
        lines = [json.dumps(stored) + "\n" for stored in stored_records(log)]
    (folder / "topics.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Broker(scratch) as broker:
        record(Path(__file__).parent / f"v{FORMAT_VERSION}", broker.address, scratch)
