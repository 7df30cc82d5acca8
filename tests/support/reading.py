"""What a file holds, a short line for each match."""

import stream

_SIGNS = {"home": ">", "draw": "=", "away": "<", None: "v"}


def described(file, **reading):
    """Such as "2025-03-01 A 1-1 B pens:home neutral", "A > B", "A v B" or "1 A+B, 2 C+D"."""
    reading = {"warn": lambda _: None} | reading
    files = stream.inspect(file, top=10_000, **reading)
    if any(found.bad_rows for found in files):
        stream.load(file, **reading)  # Inspecting goes past a bad row, and this does not.
    return [_line(match) for found in files for match in found.matches]


def _line(match):
    time = (match.played_at or "").removesuffix(":00Z")
    if match.sides:
        sides = (f"{side.place or '?'} {'+'.join(side.players)}" for side in match.sides)
        return f"{time} {', '.join(sides)}".strip()
    score = f"{match.home_score}-{match.away_score}"
    middle = _SIGNS[match.outcome] if match.home_score is None else score
    ending = f" pens:{match.shootout}" * bool(match.shootout) + " neutral" * match.neutral
    return f"{time} {match.home} {middle} {match.away}{ending}".strip()
