"""How an answer shows itself in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

_MOST_ROWS = 64


def as_html(
    heading: str,
    rows: Sequence[Mapping[str, Any]],
    formats: Mapping[str, str],
    notes: Iterable[str],
) -> str:
    """A number is shown as a chance, unless its column has a format."""
    columns = list(dict.fromkeys(column for row in rows for column in row))

    def cell(value: Any, column: str) -> str:
        if isinstance(value, str):
            return f'<td style="text-align:left">{escape(value)}</td>'
        return f"<td>{'' if value is None else format(value, formats.get(column, '.1%'))}</td>"

    head = "".join(f"<th>{escape(column.replace('_', ' '))}</th>" for column in columns)
    body = "".join(
        f"<tr>{''.join(cell(row.get(column), column) for column in columns)}</tr>"
        for row in rows[:_MOST_ROWS]
    )
    more = [f"The first {_MOST_ROWS} of {len(rows):,} rows are shown."] * (len(rows) > _MOST_ROWS)
    return (
        f"<p><b>{escape(heading)}</b></p>"
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        f"<p>{escape(' '.join([*more, *notes]))}</p>"
    )
