"""Play the part of a feed: send one line of a file to Kafka, with an ordinary producer.

python examples/two_feeds/send.py agency 1
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from aiokafka import AIOKafkaProducer

BROKERS = os.environ.get("RATINGS_LOG", "kafka://127.0.0.1:9092").removeprefix("kafka://")
TOPIC = os.environ.get("RATINGS_PREFIX", "ratings.") + "results"


async def send(event):
    async with AIOKafkaProducer(bootstrap_servers=BROKERS, acks="all") as producer:
        await producer.send_and_wait(TOPIC, event.encode(), key=json.loads(event)["pool"].encode())


feed, line = sys.argv[1:]
event = Path(__file__).with_name(f"{feed}.jsonl").read_text().splitlines()[int(line) - 1]
asyncio.run(send(event))
print(event)
