"""What each row means, given what its source last said and what the log now holds."""

import polars as pl

from stream.columns.entries import FIXTURE, RESULT, VOID
from stream.columns.matches import MISSING, UNPLAYED
from stream.files.records import CONTENT, SIDES
from stream.ledger.ledger import Ledger

_BY_HAND = "To overrule that, use `ratings correct`."
CONFLICTS = {
    "disputed": "is {row} here, but another source has {held}. " + _BY_HAND,
    "withdrawn": "was voided by hand or by another source. " + _BY_HAND,
    "same revision": "is in the log with this revision and other content. Raise `revision`.",
    "scoreless": "is {row} here, but the log has its score: {held}. " + _BY_HAND,
    "reused id": "is {row} here, but the log has {held} under that id. If the ids start again "
    "in each file, ignore them with --column match_id=.",
    "plays itself": "is {row}, but an alias makes those one team.",
}


def verdicts_of(rows: pl.DataFrame, ledger: Ledger, *, named: bool, replace: bool) -> pl.DataFrame:
    """Adds each row's `verdict`, and whether its match has been `repaired` since it was sent."""
    column = pl.col

    def same(version: str, *names: str) -> pl.Expr:
        return pl.all_horizontal(column(n).eq_missing(column(f"{version}_{n}")) for n in names)

    def kind(version: str, *kinds: int) -> pl.Expr:
        return column(f"{version}_kind").is_in(kinds).fill_null(False)

    def newer(one: str, other: str) -> pl.Expr:
        return (column(f"{one}_revision") > column(f"{other}_revision")).fill_null(False)

    unplayed, scoreless = column("outcome") == UNPLAYED, column("home_score") == MISSING
    listed, has_result = kind("last", RESULT, FIXTURE), kind("held", RESULT)
    is_void = kind("held", VOID) & ~(unplayed & newer("fixture", "held"))
    has_fixture = kind("fixture", FIXTURE) & ~is_void
    # As in a replay of files that overlap, an outcome agrees with any score that gives it.
    agrees = same("held", *SIDES, "outcome") & (same("held", "played_at") | ~column("dated"))
    agrees &= same("held", "home_score", "away_score") | scoreless | (column("held_home_score") < 0)
    sent_as = (
        pl.when(unplayed).then(pl.lit("fixtures")).when(has_result).then(pl.lit("corrected"))
    ).otherwise(pl.lit("new"))
    rival = pl.when(unplayed).then("top").otherwise(column("held_revision").fill_null(-1))
    repeats = pl.when(unplayed).then(same("fixture", *CONTENT)).otherwise(same("held", *CONTENT))
    other_teams = ~same("last", "home") & ~same("last", "away")
    other_match = other_teams | (~same("last", "played_at") & ~same("last", *SIDES))

    rules: list[tuple[pl.Expr, str | pl.Expr]] = [
        # A row that states its revision is an event like any other.
        (column("has_revision") & (column("revision") > rival), sent_as),
        (column("has_revision") & (column("revision") == rival) & ~repeats, "same revision"),
        (column("has_revision"), "unchanged"),
        # The source has listed this match before.
        (listed & same("last", *CONTENT, "sequence"), "unchanged"),
        (listed & same("last", *CONTENT) & ~(unplayed & has_result), "reordered"),
        (listed & ~(pl.lit(named) & column("last_own")) & other_match, "reused id"),
        (kind("last", RESULT) & unplayed & has_result & pl.lit(replace), "unplayed"),
        (unplayed & has_result, "unchanged"),
        (scoreless & (column("held_home_score") >= 0) & has_result & agrees, "unchanged"),
        (scoreless & (column("last_home_score") >= 0) & has_result & ~pl.lit(replace), "scoreless"),
        (listed, sent_as),
        # It has not, but the log may have it from elsewhere.
        (has_result & agrees, "unchanged"),
        (has_result, "disputed"),
        (is_void & ~(kind("last", VOID) & ~newer("held", "last")), "withdrawn"),
        (unplayed & has_fixture & same("fixture", "played_at", *SIDES), "unchanged"),
        (unplayed & has_fixture, "disputed"),
    ]
    verdict = sent_as
    for condition, then in reversed(rules):
        verdict = (
            pl.when(condition)
            .then(pl.lit(then) if isinstance(then, str) else then)
            .otherwise(verdict)
        )
    is_blank = not any(rows[name].count() for name in ("last_kind", "held_kind", "fixture_kind"))
    rows = rows.with_columns(
        verdict=sent_as if is_blank else verdict,
        repaired=listed
        & (
            newer("held", "last")
            | (kind("last", FIXTURE) & (newer("fixture", "last") | has_result))
        ),
    )
    refused = _plays_itself(ledger) & (column("verdict") != "unchanged")
    return rows.with_columns(
        verdict=pl.when(refused).then(pl.lit("plays itself")).otherwise("verdict")
    )


def _plays_itself(ledger: Ledger) -> pl.Expr:
    store = ledger.store
    final_names = {
        f"{store.pool_list[pool]}\n{store.teams[team]}": store.teams[store.counts_as[team]]
        for pool, aliases in ledger.rules.aliases.items()
        for team in store.teams_of[pool]
        if store.teams[team] in aliases
    }
    if not final_names:
        return pl.lit(False)
    home, away = (
        pl.concat_str("pool", side, separator="\n").replace_strict(
            final_names, default=pl.col(side)
        )
        for side in SIDES
    )
    return home == away
