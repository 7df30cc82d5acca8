"""Reading a log in tests."""

import json

from stream.events.outputs import RatingChanged
from tests.support.processes import PATIENCE_S, wait_until


def settle(log):
    """Wait until every input, even one that had to be forwarded, has its outputs in view."""

    def settled():
        ends = log.end_of_inputs()
        return log.checkpoints() == ends == log.end_of_inputs()

    wait_until(settled, "the rating worker")
    if hasattr(log, "cluster"):
        places = log.topic_partitions("changes", "forecasts", "table", "rejected", "matches")
        wait_until(lambda: log.ends(places) == log.ends(places, committed=True), "the commit")


def read_outputs(log, topic, cursor=None):
    events, (found, cursor) = [], log.outputs([topic], cursor or {})
    while found:
        events += [json.loads(output.value) for output in found]
        found, cursor = log.outputs([topic], cursor)
    return events


def follow_until(subscriber, match_id):
    """The events before that match's change. Its forecast is on another topic, and may be first."""
    earlier = []
    for event in subscriber.events(idle_s=PATIENCE_S):
        if isinstance(event, RatingChanged) and event.match_id == match_id:
            return earlier
        earlier.append(event)
    raise AssertionError(f"{match_id} never came")
