"""Results on standard output, as a table, JSON or CSV; notes on standard error."""

import csv
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from stream.cli.options import Format
from stream.files.cells.formulas import inert


def note(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(value: Any) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


def print_rows(
    rows: Sequence[Any],
    output: Format,
    *,
    title: str | None = None,
    formats: Mapping[str, str] | None = None,
) -> None:
    """Print structs or dicts. `formats` holds a format spec for some columns of a table."""
    if output is Format.JSON:
        print_json(rows)
        return
    dicts: list[dict[str, Any]] = msgspec.to_builtins(list(rows))
    columns = list(dict.fromkeys(column for row in dicts for column in row))
    if output is Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(inert, columns))
        writer.writerows([inert(row.get(column)) for column in columns] for row in dicts)
        return

    from rich.cells import cell_len

    if title:
        print(printable(title))
    padded = []
    for column in columns:
        values = [row.get(column) for row in dicts]
        cells = [column, *(_cell(value, (formats or {}).get(column)) for value in values)]
        gaps = [cell_len(cell) for cell in cells]
        width, is_text = max(gaps), any(isinstance(value, str) for value in values)
        padded.append(
            [
                cell + " " * (width - used) if is_text else " " * (width - used) + cell
                for cell, used in zip(cells, gaps, strict=True)
            ]
        )
    sys.stdout.writelines("  ".join(line).rstrip() + "\n" for line in zip(*padded, strict=True))


def _cell(value: Any, spec: str | None) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return printable(value)
    return format(value, spec or (".4f" if isinstance(value, float) else ""))


def printable(text: str) -> str:
    """Keeps a name from steering the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def printable_lines(message: str) -> str:
    return "\n".join(map(printable, message.split("\n")))


def rating_format(*ratings: float) -> str:
    """Elo points need one decimal, and ratings in goals or log-odds three."""
    return "z.1f" if max(map(abs, ratings)) >= 100 else "z.3f"
