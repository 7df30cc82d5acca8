"""Keeping a spreadsheet from running a name as a formula.

Such a name gains an apostrophe in CSV that we write, and loses it in CSV that we read. So does
one that only looks as if it had, which makes the round trip exact.
"""

import re
from typing import Any

FORMULA = r"^'*[=+\-@\t\r]"
_FORMULA = re.compile(FORMULA)


def inert(value: Any) -> Any:
    return "'" + value if isinstance(value, str) and _FORMULA.match(value) else value


def restored(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
