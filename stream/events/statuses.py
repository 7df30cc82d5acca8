"""The values of a result's `status` that say it is not final. Any other value is final."""

import re

UNFINISHED = frozenset(
    {
        *("live", "inplay", "inprogress", "playing", "started", "paused", "interrupted"),
        *("1h", "firsthalf", "ht", "halftime", "2h", "secondhalf", "et", "extratime", "suspended"),
    }
)
NOT_STARTED = frozenset({"scheduled", "timed", "notstarted", "ns"})
CALLED_OFF = frozenset({"postponed", "pst", "cancelled", "canceled", "canc", "abandoned", "abd"})


def status_key(status: str) -> str:
    """Case, spaces and punctuation are ignored."""
    return re.sub(r"[\W_]", "", status.lower())
