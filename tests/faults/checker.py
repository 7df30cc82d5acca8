"""Judges what a run published. It reads with confluent-kafka and imports nothing of the product."""

import json
import math
import uuid
from collections import Counter, defaultdict

from confluent_kafka import Consumer, KafkaError, TopicPartition

from tests.support.slow_models import slow_elo, slow_poisson

TOPICS = ("results", "changes", "forecasts", "table", "rejected", "matches")
# Of other models it checks only the chain of changes, and the harness runs `verify` for the rest.
REPLAYED = {"elo": slow_elo, "poisson": slow_poisson}


def read_topic(servers, topic):
    """Every committed record, in order within each partition."""
    consumer = Consumer(
        {
            "bootstrap.servers": servers,
            "group.id": f"checker-{uuid.uuid4()}",
            "isolation.level": "read_committed",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 20,
            "log_level": 0,
        }
    )
    try:
        unfinished = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, partition, -2) for partition in unfinished])
        records = []
        while unfinished:
            message = consumer.poll(60)
            assert message is not None, f"{topic} did not reach its end"
            if not message.error():
                records.append(message)
            elif message.error().code() == KafkaError._PARTITION_EOF:
                unfinished.discard(message.partition())
        return records
    finally:
        consumer.close()


def read_run(servers, prefix):
    """Call it when no transaction is open, as one would hide later records."""
    topics = {topic: read_topic(servers, prefix + topic) for topic in TOPICS}
    run = {topic: [record.value() for record in records] for topic, records in topics.items()}
    latest = {record.key(): record.value() for record in topics["table"]}
    run["table"] = [row for row in latest.values() if row is not None]
    run["copies"] = Counter((r.partition(), r.value()) for r in topics["results"])
    return run


def faults_in(run, sent):
    """What is wrong with a run, given each record that the feed sent. Bad ones say so."""
    bad = [record for record in sent if b"BAD" in record]
    good = [json.loads(record) for record in sent if b"BAD" not in record]
    changes, forecasts, table, rejected, matches = (
        [json.loads(value) for value in run[topic]] for topic in TOPICS[1:]
    )
    faults = [f"lost from the log: {r}" for r in set(sent) - set(run["results"])]
    faults += [f"forwarded twice: {r}" for (_, r), n in run.get("copies", {}).items() if n > 1]

    quoted = Counter(event["original"].encode() for event in rejected)
    faults += [f"rejected {quoted[r]} times: {r}" for r in bad if quoted[r] != 1]
    faults += [f"rejected wrongly: {r}" for r in quoted.keys() - set(bad)]
    faults += _count_faults(good, changes, forecasts) + _report_faults(good, forecasts, matches)
    return faults + _rating_faults(good, changes, table)


def _match(event):
    """The feed's two sources number a match alike, though the product is not told so."""
    return event["pool"], event["match_id"].rpartition("-")[2]


def _count_faults(good, changes, forecasts):
    rated = Counter(_match(e) for e in changes if e["cause"] == "result")
    forecast = Counter(_match(e) for e in forecasts if e["stage"] == "played")
    # A result that is voided in the batch that brings it is never rated.
    voided = {_match(e) for e in good if e["type"] == "void" and "source" not in e}
    lasting = {_match(e) for e in good if e["type"] == "result"} - voided
    faults = [f"rated {n} times: {match}" for match, n in rated.items() if n > 1]
    faults += [f"never rated: {match}" for match in lasting - rated.keys()]
    return faults + [f"forecasts differ: {m}" for m in (rated - forecast) + (forecast - rated)]


def _report_faults(good, forecasts, matches):
    in_play = Counter((*_match(e), e["minute"]) for e in forecasts if e["stage"] == "live")
    sent = Counter((*_match(e), e["minute"]) for e in good if e["type"] == "live")
    told = Counter((*_match(e), e["offset"], e["change"]) for e in matches)
    faults = [f"forecast in play too often: {match}" for match in in_play - sent]
    faults += [f"told {n} times: {change}" for change, n in told.items() if n > 1]
    return faults + [f"disputed, though its sources agree: {e}" for e in matches if e["disputed"]]


def _rating_faults(good, changes, table):
    faults, last = [], {}
    starts = {"elo": 1500.0, "poisson": 0.0, "kalman": 0.0}
    for event in changes:
        for change in event["changes"]:
            key = event["pool"], change["team"], change["model"]
            if change["before"] != last.get(key, starts[change["model"]]):
                faults.append(f"before is not the last after: {key} at offset {event['offset']}")
            last[key] = change["after"]

    clean, played = _clean_replay(good)
    published = {(r["pool"], r["team"], m): v for r in table for m, v in r["ratings"].items()}
    if {(row["pool"], row["team"]): row["played"] for row in table} != played:
        faults.append("the table's counts of matches differ from a clean replay")
    for key in clean.keys() | published.keys():
        ours, replayed = published.get(key, math.nan), clean.get(key, math.nan)
        if key[2] in REPLAYED and not math.isclose(ours, replayed, abs_tol=1e-8):
            faults.append(f"the table differs from a clean replay: {key}")
        elif published[key] != last.get(key, starts[key[2]]):
            faults.append(f"the changes do not end at the table: {key}")
    return faults


def _clean_replay(good):
    effective = {}
    for event in sorted(good, key=lambda event: event.get("revision", 0)):
        if event["type"] != "live":
            effective[event["pool"], event["match_id"]] = event
    # Of two reports, the source that is first by name says when and where a match was played.
    by_source = sorted(effective.values(), key=lambda event: event.get("source", ""), reverse=True)
    results = {_match(event): event for event in by_source if event["type"] == "result"}.values()
    pools, played = defaultdict(list), Counter()
    for e in sorted(results, key=lambda e: (e["played_at"], e["match_id"])):
        pools[e["pool"]].append((e["home"], e["away"], e["home_score"], e["away_score"], False))
        played.update([(e["pool"], e["home"]), (e["pool"], e["away"])])
    ratings = {
        (pool, team, model): rating
        for pool, matches in pools.items()
        for model, slow in REPLAYED.items()
        for team, rating in slow(matches).items()
    }
    return ratings, dict(played)
