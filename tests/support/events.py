"""Short ways to write input events and to read a ledger."""

import json

import numpy as np

from stream.codec.batch import read_batch
from stream.ledger.ledger import Ledger
from stream.ledger.outbox import TOPICS
from stream.ledger.view import PoolView


def result(match_id, home, away, home_score=1, away_score=0, day=1, **more):
    return fixture(match_id, home, away, day) | {
        "type": "result",
        "home_score": home_score,
        "away_score": away_score,
        **more,
    }


def fixture(match_id, home, away, day=28, **more):
    played_at = f"2024-01-{day:02}"
    fields = {"match_id": match_id, "played_at": played_at, "home": home, "away": away}
    return {"type": "fixture", **fields, **more}


def contest(match_id, *sides, day=1, **more):
    """A result. Each side is a string of one-letter players, in order of place, or else a dict."""
    listed = [
        side if isinstance(side, dict) else {"players": list(side), "place": place}
        for place, side in enumerate(sides, 1)
    ]
    fields = {"match_id": match_id, "played_at": f"2024-01-{day:02}", "sides": listed}
    return {"type": "result", **fields, **more}


def void(match_id, revision=1, **more):
    return {"type": "void", "match_id": match_id, "revision": revision, **more}


def alias(name, same_as, **more):
    return {"type": "alias", "name": name, "same_as": same_as, **more}


def settings(models, **more):
    return {"type": "settings", "models": models, **more}


def encoded(events):
    return [e if isinstance(e, bytes) else json.dumps(e).encode() for e in events]


class Run:
    """A ledger, and everything that it has published."""

    def __init__(self, *batches):
        self.ledger, self.offset = Ledger(), 0
        self.published = {topic: [] for topic in TOPICS}
        self.table = {}
        for batch in batches:
            self.send(*batch)

    def send(self, *events):
        """Apply one batch, and return what it published by topic."""
        offsets = np.arange(self.offset, self.offset + len(events))
        self.offset += len(events)
        outbox = self.ledger.apply(read_batch(encoded(events), offsets))
        sent = {}
        for topic in TOPICS:
            keys, values = (texts.lines() for texts in outbox.records(topic))
            assert len(keys) == len(values)
            sent[topic] = [json.loads(value) if value else None for value in values]
            self.published[topic] += sent[topic]
            if topic == "table":
                self.table |= zip((tuple(json.loads(k)) for k in keys), sent[topic], strict=True)
        self.table = {key: row for key, row in self.table.items() if row}
        return sent

    def view(self, pool="default"):
        return PoolView(self.ledger, pool)

    def ratings(self, model="elo", pool="default"):
        """From the published table."""
        return {t: row["ratings"][model] for (p, t), row in self.table.items() if p == pool}

    def reasons(self):
        return [event["reason"] for event in self.published["rejected"]]
