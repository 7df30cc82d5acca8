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
    """Each `get` and `set` costs several microseconds, so a whole pool is one value."""
    if result["type"] != "result":
        return ()
    pool, teams = state.get("pool") or (NEW_POOL, {})
    home, away = result["home"], result["away"]
    held = pool, teams.get(home, NEW_TEAM), teams.get(away, NEW_TEAM)
    pool, teams[home], teams[away], *events = rate(result, message_context().offset, *held)
    state.set("pool", (pool, teams))
    return events


# Branching the frame would copy each event.
topics = {
    "rating-changed": app.topic(prefix + "changes"),
    "forecast": app.topic(prefix + "forecasts"),
}
events = app.dataframe(app.topic(prefix + "results")).apply(update, stateful=True, expand=True)
events.to_topic(lambda event, *_: topics[event["type"]])
app.run()
