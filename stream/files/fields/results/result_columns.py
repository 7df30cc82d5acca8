"""What the columns that could give a result turn out to hold, once all their cells are read."""

import re

import polars as pl

from stream.columns.matches import AWAY, HOME
from stream.errors import option
from stream.events.limits import MAX_SCORE
from stream.files.cells.values import (
    DRAWS,
    UNREADABLE,
    absence_in,
    count_in,
    score_in,
    winner_of_games,
)
from stream.files.cells.words import plain
from stream.files.fields.columns import Fields
from stream.files.fields.results.winners import WORDS
from stream.files.formats.grid import Cells, as_text
from stream.files.layouts.column_names import CHESS, SCORES
from stream.files.layouts.guess import unrecognised

_NUMBERS_ROUNDS = re.compile(
    r"round|week|day|spieltag|jornada|giornata|journ[eé]e|semaine|rodada|id$|number"
)


def settle_columns(fields: Fields) -> str | None:
    """Moves outcomes written as scores to `outcome`. Returns the field with both scores."""
    layout = fields.layout
    if games := [field for field in fields.columns if field.startswith("game ")]:
        _join_games(fields, games)
    if layout.sides in CHESS and "home_score" in fields and _holds_points(fields["home_score"]):
        fields.alias("outcome", "home_score")
        fields.drop(*SCORES)
    if ("home_score" in fields) != ("away_score" in fields):
        raise unrecognised(fields.grid, "both scores", _naming_scores())
    for field in ("reversed_score", "score", "outcome"):
        if field in fields and _holds_scores(fields, field):
            return field
    has_outcome = layout.winner_first or {"outcome", "home_score", "home_win"} & {*fields.columns}
    if "score" in fields and not has_outcome:
        fields.alias("outcome", "score")  # Points, as in chess, or each game's score.
        fields.drop("score")
    return None


def _join_games(fields: Fields, games: list[str]) -> None:
    """As if they were written in one cell. A game that was not needed is blank, or 0-0."""
    cells = {field: pl.lit(as_text(fields.columns[field])).replace("", None) for field in games}
    scores = (
        cells[field] + "-" + cells[field.replace("home", "away")]
        if "home" in field
        else cells[field]
        for field in games
        if "away" not in field
    )
    joined = pl.concat_str(
        (s.replace("0-0", None) for s in scores), separator=" ", ignore_nulls=True
    )
    fields.alias("outcome", games[0], pl.select(joined).to_series())


def _naming_scores() -> str:
    both = option("columns", dict.fromkeys(SCORES, "NAME"))
    return f"{both} (or score, or outcome)"


def _holds_points(cells: Cells) -> bool:
    """As for one game of chess."""
    return all(count_in(text, 1) != UNREADABLE or DRAWS.fullmatch(text) for text in cells.used())


def _holds_scores(fields: Fields, field: str) -> bool:
    """In chess, 1-0 is an outcome. "6-4 7-5" is no one score."""
    layout = fields.layout
    if layout.sides in CHESS or (field == "outcome" and "home_score" in fields):
        return False
    texts = [text for text in fields[field].used() if absence_in(text) == UNREADABLE]
    are_scores = [score_in(text, MAX_SCORE).home >= 0 for text in texts]
    others = [text for text, is_score in zip(texts, are_scores, strict=True) if not is_score]
    if any(winner_of_games(text) >= 0 for text in others):
        return False
    if field != "outcome" and field in layout.mapped:
        return True
    if any(DRAWS.fullmatch(text) and len(text) > 2 and text[0] in "01½." for text in texts):
        return False
    if layout.winner_first or (field == "score" and "outcome" in fields):
        return not others
    return any(are_scores)


def require_fixtures(fields: Fields) -> None:
    """A file with no results is a list of fixtures, unless a column was missed."""
    if not fields.layout.spec.guess or {"score", "outcome", *SCORES} & fields.layout.mapped:
        return
    samples = [
        cells for name, cells in fields.unused.items() if not _NUMBERS_ROUNDS.search(name.lower())
    ]
    counts = sum(all(count_in(c, 999) != UNREADABLE for c in cells) for cells in samples)
    no_clocks = ([c for c in cells if not re.fullmatch(r"\d\d?:\d\d", c)] for cells in samples)
    names = {*fields["home"].texts, *fields["away"].texts}

    def is_an_outcome(cell: str) -> bool:
        is_word = plain(cell) in WORDS[HOME] | WORDS[AWAY] or DRAWS.fullmatch(cell.lower())
        return bool(cell in names or is_word or cell in ("0", "1", "2"))

    endings = any(
        any(score_in(cell, 999).home >= 0 or winner_of_games(cell) >= 0 for cell in cells)
        or all(map(is_an_outcome, cells))
        or any(re.search(r"\b(won|beat|wins?|def\.)\b", cell) for cell in cells)
        for cells in no_clocks
        if cells
    )
    named = any(re.search("score|result|winn|goal", name.lower()) for name in fields.unused)
    if counts > 1 or endings or named or (samples and "played_at" not in fields):
        example = (
            f"{_naming_scores()}; for a list of fixtures, pass {option('columns', {'score': ''})}"
        )
        for title, cells in fields.unused.items():
            if all(re.fullmatch(r"\d+ ?[-–] ?\d+", cell) for cell in cells):
                likely = option("columns", {"score": title.strip()})
                example = f"{likely} if that holds the results, or {example}"
                break
        raise unrecognised(fields.grid, "the scores or the winner", example)
