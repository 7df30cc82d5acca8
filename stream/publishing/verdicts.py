"""What each row means, given what its source last said."""

import polars as pl

from stream.columns.entries import FIXTURE, RESULT
from stream.columns.matches import MISSING, UNPLAYED
from stream.errors import option
from stream.files.records import CONTENT, SIDES
from stream.resolve.reports import results_agree

CONFLICTS = ("taken", "scoreless", "reused id")


def conflict_reason(verdict: str, row: str, held: str) -> str:
    if verdict == "reused id":
        return (
            f"is {row} here, but the log has {held} under that id. If the ids start again in each "
            f"file, ignore them with {option('columns', {'match_id': ''})}."
        )
    has = "the log has its score:" if verdict == "scoreless" else "this source has also sent"
    return f"is {row} here, but {has} {held}. To overrule that, correct the match by hand."


def verdicts_of(rows: pl.DataFrame, *, named: bool, replace: bool) -> pl.DataFrame:
    """Adds each row's `verdict`. Its `last_` version was published, and `held_` now stands."""
    column = pl.col

    def same(version: str, *names: str) -> pl.Expr:
        return pl.all_horizontal(column(n).eq_missing(column(f"{version}_{n}")) for n in names)

    def kind(version: str, *kinds: int) -> pl.Expr:
        return column(f"{version}_kind").is_in(kinds).fill_null(False)

    unplayed, scoreless = column("outcome") == UNPLAYED, column("home_score") == MISSING
    listed, has_result = kind("last", RESULT, FIXTURE), kind("held", RESULT)
    agrees = results_agree(*({name: column(of + name) for name in CONTENT} for of in ("", "held_")))
    agrees &= same("held", *SIDES, "sides") & (same("held", "played_at") | ~column("dated"))
    sent_as = (
        pl.when(unplayed).then(pl.lit("fixtures")).when(has_result).then(pl.lit("corrected"))
    ).otherwise(pl.lit("new"))
    other_teams = ~same("last", "home") & ~same("last", "away")
    other_match = other_teams | (~same("last", "played_at") & ~same("last", *SIDES))

    rules: list[tuple[pl.Expr, str | pl.Expr]] = [
        # A row that states its revision is an event like any other, and the ledger judges it.
        (column("has_revision"), sent_as),
        # The source has listed this match before.
        (listed & same("last", *CONTENT, "sequence"), "unchanged"),
        (listed & same("last", *CONTENT) & ~(unplayed & has_result), "reordered"),
        (listed & ~(pl.lit(named) & column("last_own")) & other_match, "reused id"),
        (kind("last", RESULT) & unplayed & has_result & pl.lit(replace), "unplayed"),
        (unplayed & has_result, "unchanged"),
        (scoreless & (column("held_home_score") >= 0) & has_result & agrees, "unchanged"),
        (scoreless & (column("last_home_score") >= 0) & has_result & ~pl.lit(replace), "scoreless"),
        (column("last_kind").is_not_null(), sent_as),
        # It has not, but it may have sent the match as an event.
        (has_result & agrees, "unchanged"),
        (has_result, "taken"),
    ]
    verdict = sent_as
    if rows["last_kind"].count() or rows["held_kind"].count():
        for condition, then in reversed(rules):
            outcome = pl.lit(then) if isinstance(then, str) else then
            verdict = pl.when(condition).then(outcome).otherwise(verdict)
    return rows.with_columns(verdict=verdict)
