"""Plain Faust: an agent and a Table, at least once. Its `exactly_once` mode is much slower."""

import asyncio
import sys

import faust

from benchmarks.peers.plain_rating import NEW_POOL, NEW_TEAM, rate

servers, prefix = sys.argv[1:]
asyncio.set_event_loop(asyncio.new_event_loop())
app = faust.App(
    prefix + "faust",
    broker=f"kafka://{servers}",
    topic_partitions=4,
    web_enabled=False,
)
results, changes, forecasts = (app.topic(prefix + t) for t in ("results", "changes", "forecasts"))
table = app.Table("ratings")


@app.agent(results)
async def update(stream):
    async for event in stream.events():
        result = event.value
        if result["type"] != "result":
            continue
        pool = result["pool"]
        home, away = f"{pool}/{result['home']}", f"{pool}/{result['away']}"
        held = table.get(pool, NEW_POOL), table.get(home, NEW_TEAM), table.get(away, NEW_TEAM)
        table[pool], table[home], table[away], changed, forecast = rate(
            result, event.message.offset, *held
        )
        partition = event.message.partition
        await changes.send(key=pool.encode(), value=changed, partition=partition)
        await forecasts.send(key=pool.encode(), value=forecast, partition=partition)


faust.Worker(app, loglevel="ERROR").execute_from_commandline()
