"""The library's options, as the API's parameters and as the dashboard's controls."""

from collections.abc import Mapping

from msgspec.json import encode

from stream.errors import Wording

_PARAMETERS = {"start": "from", "columns": "column", "models": "model"}
_CONTROLS = {
    "allow_future": "Allow a date over a year ahead",
    "columns": "Columns",
    "date_order": "Dates",
    "encoding": "Encoding",
    "from": "From",
    "method": "Method",
    "newcomers": "Newcomers",
    "pool": "Pool",
    "replace": "Void the rows that have gone",
    "sheet": "Sheet",
    "sides": "Number of sides",
    "skip_invalid": "Skip bad rows",
    "source": "Source",
    "start": "From",
    "time_zone": "Time zone",
    "until": "Before",
}
_CHOICES = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}


def wording_for(headers: Mapping[bytes, bytes]) -> Wording:
    return as_control if headers.get(b"ratings-client") == b"dashboard" else as_parameter


def as_parameter(name: str, value: object) -> str:
    """A query parameter, or a job's field."""
    name = _PARAMETERS.get(name, name)
    match value:
        case None:
            return f"`{name}`"
        case dict():
            return "`" + "&".join(f"{name}={key}={item}" for key, item in value.items()) + "`"
        case str():
            return f"`{name}={value}`"
    return f"`{name}={encode(value).decode()}`"


def as_control(name: str, value: object) -> str:
    if name not in _CONTROLS:
        return f"the API's {as_parameter(name, value)}"
    if isinstance(value, dict):
        value = "; ".join(f"{key}={item}" for key, item in value.items())
    label = _CONTROLS[name]
    return f"“{label}: {_CHOICES.get(value, value)}”" if isinstance(value, str) else f"“{label}”"
