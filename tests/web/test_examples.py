import json
import subprocess
import sys
from pathlib import Path

from stream.events.schemas import EVENT_TYPES, schema_files
from stream.log.kafka import topics

ROOT = Path(__file__).parents[2]


def example(name, *arguments):
    return [sys.executable, ROOT / "examples" / f"{name}.py", *arguments]


def test_the_subscriber_follows_the_live_feed_and_the_replay_agrees(api):
    with subprocess.Popen(example("subscriber", api.address), stdout=subprocess.PIPE) as subscriber:
        try:
            assert b"0 teams" in subscriber.stdout.readline()
            fed = subprocess.check_output(example("live_feed", api.address), text=True)
            heard = [subscriber.stdout.readline().decode() for _ in range(3)]
        finally:
            subscriber.terminate()
    leader = f"{api.ratings()['Blues']:.0f}"
    assert fed.splitlines()[-1].startswith(f"offset 2: Blues {leader}")
    assert heard[0].startswith("After a result, Reds lead")
    assert heard[-1].strip() == f"After a restatement, Blues lead on {leader}."
    assert subprocess.check_output(example("replay"), text=True).startswith(f" 1. Blues {leader}")


def test_the_asyncapi_document_is_current_and_has_every_topic_and_event():
    stored = (ROOT / "schemas" / "asyncapi.json").read_bytes()
    assert stored == schema_files()["asyncapi.json"], "run: python -m stream.events.schemas schemas"
    channels = json.loads(stored)["channels"]
    assert channels.keys() == topics._CONFIGS.keys()
    payloads = {m["payload"]["$ref"] for c in channels.values() for m in c["messages"].values()}
    assert payloads == {f"./{kind.__struct_config__.tag}.json" for kind in EVENT_TYPES}
