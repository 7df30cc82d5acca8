"""A valuation as a table with its context, as CSV, or as its event."""

import math
from typing import Any

import msgspec

from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows, printable
from stream.events.valuations import Core, PlayerValue, Valuation

_DIGITS = 5


def print_valuation(found: Valuation, output: Format, *, by_size: bool) -> None:
    if output is Format.JSON:
        print_json(found)
    elif output is Format.CSV:
        print_rows([_row(player, by_size, True) for player in found.values], output)
    else:
        rows = [_row(player, by_size, found.samples is not None) for player in found.values]
        largest = max(abs(player.value) for player in found.values) or 1.0
        places = max(_DIGITS - 1 - math.floor(math.log10(largest)), 0)
        formats = dict.fromkeys(rows[0], f"z.{places}f") | {"matches": ",", "payment": ",.2f"}
        print_rows(rows, output, title=found.heading, formats=formats)
        print("", *map(printable, _context(found)), sep="\n")
    for line in found.notes:
        note(printable(line))
    if by_size and found.values[0].by_size is None:
        note("Marginals by size are not worked out for so many players, or by this estimator.")


def _row(player: PlayerValue, by_size: bool, with_error: bool) -> dict[str, Any]:
    row = {
        "player": player.player,
        "description": player.description,
        "matches": player.matches,
        "value": player.value,
        "stderr": player.stderr if with_error else None,
        "payment": player.payment,
    }
    sizes = enumerate(player.by_size or () if by_size else ())
    return {k: v for k, v in row.items() if v is not None} | {f"size_{j}": v for j, v in sizes}


def _context(found: Valuation) -> list[str]:
    lines = [f"Total of all together: {found.total:.6g}."]
    if found.samples is not None:
        lines.append(
            f"Precision {found.precision:.2%}, from --samples {found.samples} --seed {found.seed}."
        )
    if scoring := found.scoring:
        settings = f" {msgspec.json.encode(scoring.settings).decode()}" if scoring.settings else ""
        start = f" from {scoring.start}" if scoring.start else ""
        until = f" until {scoring.until}" if scoring.until else ""
        how = {
            "later-results": f"and scored on {scoring.scored_on:,}{start}{until}",
            "trusted-set": f"and scored on {scoring.scored_on:,} trusted ones",
            "cross-validation": "and scored by cross-validation, so that none judges itself",
        }
        lines.append(
            f"A value is the loss saved a match by {scoring.model}{settings:.200}, trained on "
            f"{scoring.trained_on:,} results {how[scoring.scheme]}."
        )
    if found.offset is not None:
        lines.append(f'Pool "{found.pool}" at offset {found.offset}.')
    return lines + ([_of_core(found.core)] if found.core else [])


def _of_core(core: Core) -> str:
    if core.holds_values:
        return "The core is not empty, and holds these values."
    verdict = "The core is empty" if core.empty else "The core is not empty, but these are outside"
    if not core.would_leave:
        return f"{verdict}: the values do not add up to the total."
    leaving = ", ".join(core.would_leave[:20]) + (", …" if core.would_leave[20:] else "")
    return f"{verdict}: {{{leaving}}} would do better alone, by {core.shortfall:.6g}."
