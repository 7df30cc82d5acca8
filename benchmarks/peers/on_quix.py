"""Quix Streams, exactly-once, with zstd."""

import sys

from quixstreams import Application, message_context

from benchmarks.peers.plain_rating import NEW_POOL, NEW_TEAM, rate

servers, prefix = sys.argv[1:]
app = Application(
    broker_address=servers,
    consumer_group=prefix + "quix",
    auto_offset_reset="earliest",
    processing_guarantee="exactly-once",
    producer_extra_config={"compression.type": "zstd", "linger.ms": 20},
    loglevel="WARNING",
)


def update(result, state):
    if result["type"] != "result":
        return ()
    home, away = "team " + result["home"], "team " + result["away"]
    held = state.get("pool", NEW_POOL), state.get(home, NEW_TEAM), state.get(away, NEW_TEAM)
    *states, changed, forecast = rate(result, message_context().offset, *held)
    for key, value in zip(("pool", home, away), states, strict=True):
        state.set(key, value)
    return changed, forecast


# Branching the frame would copy each event.
topics = {
    "rating-changed": app.topic(prefix + "changes"),
    "forecast": app.topic(prefix + "forecasts"),
}
events = app.dataframe(app.topic(prefix + "results")).apply(update, stateful=True, expand=True)
events.to_topic(lambda event, *_: topics[event["type"]])
app.run()
