"""The library's options, as flags."""

import re
import shlex

_FLAGS = {
    "start": "from",
    "time_limit_s": "time-limit",
    "columns": "column",
    "labels": "label",
    "models": "model",
    "newcomers": "newcomer",
    "adjustments": "adjust",
}
_NEEDS_NO_QUOTES = re.compile(r"[\w@%+=:,./-]+")


def as_flag(name: str, value: object) -> str:
    flag = _FLAGS.get(name, name).replace("_", "-")
    match value:
        case None | True:
            return f"--{flag}"
        case False:
            return f"--no-{flag}"
        case dict():
            return " ".join(as_flag(name, f"{key}={item}") for key, item in value.items())
        case list() | tuple():
            return as_flag(name, ",".join(map(str, value)))
    return f"--{flag} {_quoted(str(value))}"


def _quoted(text: str) -> str:
    """So that advice can be pasted into a shell, whatever a column is called."""
    if _NEEDS_NO_QUOTES.fullmatch(text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'
