"""Users' TOML: layouts, settings and tournaments."""

import tomllib
from pathlib import Path
from typing import Any

from stream.errors import RatingsError


def read_toml(path: str | Path, kind: str) -> dict[str, Any]:
    """`kind` says what the file holds, for messages."""
    try:
        return parse_toml(Path(path).expanduser().read_text("utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise RatingsError(f"Cannot read the {kind} {path}. Save it as UTF-8.") from None
    except OSError as error:
        raise RatingsError(f"Cannot read the {kind} {path}: {error.strerror}.") from None


def parse_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise RatingsError(f"{name} is not TOML: {error}.") from None
