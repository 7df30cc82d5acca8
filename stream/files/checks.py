"""Reporting bad rows."""

from collections.abc import Sequence

from stream.errors import RatingsError, option
from stream.files.options import ReadOptions

MOST_LISTED = 20
_FEW = 5


def report_bad_rows(
    listed: Sequence[str], count: int, reading: ReadOptions, suspicion: str | None = None
) -> None:
    """Stop, or warn if the user asked to go on. Each of `listed` gives a place and a reason.

    A `suspicion` says that the reading is at fault, and stands in place of the usual advice.
    """
    if not count:
        return
    lines = list(listed[: _FEW if suspicion else MOST_LISTED])
    if count > len(lines):
        lines.append(f"… and {count - len(lines):,} more.")
    rows = "1 bad row" if count == 1 else f"{count:,} bad rows"
    if reading.skip_invalid:
        reading.warn("\n".join([f"Skipped {rows}:", *lines, *filter(None, [suspicion])]))
    else:
        them = "it" if count == 1 else "them"
        advice = f"Mend the {rows}, or pass {option('skip_invalid', True)} to go on without {them}."
        raise RatingsError("\n".join([*lines, suspicion or advice]))
