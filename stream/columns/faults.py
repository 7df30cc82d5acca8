"""Why a match cannot be used, in the same words for an event and for a row of a file."""

import re
from typing import Any

from stream.columns.matches import MISSING

_CONTROL_CHARACTER = re.compile("[\x00-\x1f]")


def name_fault(field: str, name: str) -> str | None:
    """Why a trimmed name cannot be used."""
    if not name:
        return f"{field} is empty."
    if _CONTROL_CHARACTER.search(name):
        return f"{field} is {name!r}, which holds a control character."
    return None


def plays_itself(team: str) -> str:
    return f'"{team}" cannot play itself.'


def outcome_faults(
    home: Any, away: Any, stated: Any, outcome: Any, played: Any
) -> list[tuple[Any, str]]:
    """A mask for each reason. `outcome` follows the scores, or else is the `stated` one."""
    return [
        ((home == MISSING) != (away == MISSING), "It has one score but not the other."),
        (played & (outcome == MISSING), "A result needs both scores, or an outcome."),
        ((stated != MISSING) & (stated != outcome), "The outcome contradicts the score."),
    ]
