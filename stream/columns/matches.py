"""A match as the models see it: one row of numbers."""

import numpy as np

from stream.accel.compiled import Array

# Outcomes, which are also the order of a forecast's probabilities.
HOME, DRAW, AWAY, UNPLAYED = 0, 1, 2, 3
OUTCOMES = ("home", "draw", "away")
MISSING = -1
SHOT_COUNTS = ("home_shots", "away_shots", "home_shots_on_target", "away_shots_on_target")

MATCH = np.dtype(
    [
        ("home", "i4"),  # Teams are indices into a list of names.
        ("away", "i4"),
        ("played_at", "i8"),
        ("weight", "f8"),
        ("home_score", "i4"),  # MISSING when only the outcome is known.
        ("away_score", "i4"),
        ("competition", "i4"),  # Labels are indices too; 0 is no label.
        ("season", "i4"),
        ("source", "i4"),
        ("lineup", "i4"),  # Numbers the match's participants. 0 is one team against another.
        *((count, "i2") for count in SHOT_COUNTS),
        ("outcome", "i1"),
        ("shootout", "i1"),  # HOME, AWAY or MISSING.
        ("neutral", "?"),
        ("knockout", "?"),
        ("timed", "?"),  # A time of day was given: midnight is not a bare date.
        # Matches are compared as whole words, and numpy leaves padding unset when it copies.
        ("spare_byte", "i1"),
        ("spare_pair", "i2"),
    ],
    align=True,
)
LABELS = ("competition", "season", "source")

_BLANK = np.zeros(1, MATCH)
_BLANK[["home_score", "away_score", "shootout", *SHOT_COUNTS]] = MISSING
_BLANK["weight"] = 1.0
_BLANK["outcome"] = UNPLAYED


def blank_matches(count: int) -> Array:
    """Unplayed matches with every optional field at its default."""
    return np.tile(_BLANK.view("u8"), count).view(MATCH)


def outcomes_of(home_scores: Array, away_scores: Array) -> Array:
    outcomes: Array = (DRAW - np.sign(home_scores - away_scores)).astype("i1")
    return outcomes
