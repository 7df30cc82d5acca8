"""Which names are shown to be one team, and which only seem to be."""

from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct

from stream.accel.compiled import Array
from stream.columns.matches import MISSING
from stream.events.inputs import Sources
from stream.events.times import DAY
from stream.resolve.groups import SHOW_OVERLAP
from stream.resolve.spellings.coincidences import PAIR, Coincidences, appearances_in, in_order

_AGREEING_FOR_A_DISPUTE = 10
"""Sources differ on the odd score. One such match is excused by this many that agree."""
_LEAST_SHARE = 1 / 3
"""Of the days on which the less busy name played. Fewer coincide by chance."""
_RIVALS = ("rival", "rival_2")

col = pl.col


class Spelling(Struct, frozen=True):
    """`matches` coincide in time, opponent and score, and `against` do not though they should."""

    name: str
    same_as: str
    matches: int
    against: int
    sure: bool
    """Three or more coincide, none is against, and no source uses both names in one period."""

    def doubt(self) -> str:
        return (
            f'"{self.name}" and "{self.same_as}" seem to be one team (matches for: '
            f"{self.matches:,}, against: {self.against:,}), but both were kept."
        )


def spellings_in(
    matches: Array,
    dated: Array,
    teams: Sequence[str],
    labels: list[str],
    policy: Sources,
    established: Container[int] = (),
) -> list[Spelling]:
    """From one pool's reports, as MATCH records.

    The name to keep is an `established` one, then the most trusted source's, then the commonest.
    """
    if not policy.merge or matches["lineup"].any():
        return []
    usable = _in_shared_periods(matches, dated & (matches["home_score"] != MISSING))
    if not usable.any():
        return []
    every = appearances_in(matches)
    spans = every.group_by("team", "source").agg(
        pl.len(), first=col("played_at").min(), last=col("played_at").max()
    )
    partial = spans.filter(pl.len().over("team") < col("source").n_unique())["team"].unique()
    if partial.is_empty():
        return []
    played = every.filter(np.tile(usable, 2))
    coincidences = Coincidences(played, partial, policy.within_hours)
    alike = coincidences.alike(teams)
    near = coincidences.spreading_from(alike)
    if near.is_empty():
        return []
    pairs = _days_played(near.select(PAIR).unique(), played)
    pairs = pairs.join(every.select(one="team", other="opponent"), PAIR, "anti")
    classes, weighed = _settled(near, pairs, alike, spans)

    places = {name: place for place, name in enumerate(policy.trust)}
    trust, counts = dict[int, int](), dict[int, int]()
    named = spans.filter(col("team").is_in(pl.concat(pairs.select(PAIR).iter_columns()).implode()))
    for team, source, count in named.select("team", "source", "len").iter_rows():
        trust[team] = min(trust.get(team, len(places)), places.get(labels[source], len(places)))
        counts[team] = counts.get(team, 0) + count

    def preference(team: int) -> tuple[Any, ...]:
        return team not in established, trust[team], -counts[team], len(teams[team]), teams[team]

    return _listed(weighed, classes, preference, teams)


def _in_shared_periods(matches: Array, usable: Array) -> Array:
    """Without the matches that fall outside every other source's dates."""
    sources, times = matches["source"], matches["played_at"]
    if (sources == sources[:1]).all():
        return np.zeros(len(matches), bool)
    frame = pl.DataFrame({"source": sources[usable], "time": times[usable]})
    ends = frame.group_by("source").agg(first=col("time").min(), last=col("time").max())
    begun = np.searchsorted(ends["first"].sort().to_numpy() - 2 * DAY, times, "right")
    ended = np.searchsorted(ends["last"].sort().to_numpy() + 2 * DAY, times)
    return np.asarray(usable & (begun - ended > 1))


def _days_played(pairs: pl.DataFrame, played: pl.DataFrame) -> pl.DataFrame:
    """Adds on how many `days` the less busy of the two played, while both were playing."""
    days = played.select("team", "day").unique()
    own = pl.concat(pairs.with_columns(team=side) for side in PAIR).join(days, "team")
    own = own.with_columns(
        first=col("day").min().over(*PAIR, "team"), last=col("day").max().over(*PAIR, "team")
    )
    shared = col("day").is_between(col("first").max().over(PAIR), col("last").min().over(PAIR))
    counts = own.with_columns(days=shared).group_by(*PAIR, "team").agg(col("days").sum())
    return counts.group_by(PAIR).agg(col("days").min())


def _settled(
    near: pl.DataFrame, pairs: pl.DataFrame, alike: pl.DataFrame, spans: pl.DataFrame
) -> tuple[dict[int, int], pl.DataFrame]:
    """A match counts only if its opponents are one team too, so doubt spreads until it stops.

    Returns the class of each name that is surely another's team, and every pair's evidence.
    """
    # A start with every wrong guess in it would run all the teams together.
    likely = near.filter("promising").select(PAIR).unique().join(pairs, PAIR, "semi")
    sure = likely.join(_concurrent(pairs, spans), PAIR, "anti")
    while True:
        classes = _classes(sure)
        weighed = _weighed(near, classes, alike, spans).join(pairs, PAIR)
        weighed = weighed.filter(col("hinted") >= _LEAST_SHARE * col("days"))
        holds = weighed.filter(
            col("confirmed") >= pl.max_horizontal(SHOW_OVERLAP, _LEAST_SHARE * col("days")),
            col("confirmed") >= _AGREEING_FOR_A_DISPUTE * col("disputed"),
            col("against") == 0,
        )
        kept = sure.join(holds, PAIR, "semi")
        if len(kept) == len(sure):
            members = pl.DataFrame({"one": [*classes], "of": [*classes.values()]}).cast(pl.Int32)
            within = members.join(members.rename({"one": "other"}), "of")
            torn = _concurrent(within.filter(col("one") < col("other")), spans)["of"]
            kept = sure.filter(~_class_of("one", classes).is_in(torn.implode()))
        if len(kept) == len(sure):
            return classes, weighed
        sure = kept


def _classes(pairs: pl.DataFrame) -> dict[int, int]:
    members: dict[int, list[int]] = {}
    for one, other in pairs.iter_rows():
        kept, added = members.setdefault(one, [one]), members.setdefault(other, [other])
        if kept is not added:
            kept += added
            members |= dict.fromkeys(added, kept)
    return {team: of[0] for team, of in members.items()}


def _class_of(column: str, classes: dict[int, int]) -> pl.Expr:
    return col(column).replace(classes) if classes else col(column)


def _concurrent(pairs: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """The pairs of names that one source uses in the same period, and so holds to be two teams."""
    both = pairs.join(spans, left_on="one", right_on="team").join(
        spans, left_on=["other", "source"], right_on=["team", "source"], suffix="_2"
    )
    both = both.filter(col("first") <= col("last_2"), col("first_2") <= col("last"))
    return both.select(pairs.columns).unique()


def _weighed(
    near: pl.DataFrame, classes: dict[int, int], alike: pl.DataFrame, spans: pl.DataFrame
) -> pl.DataFrame:
    """For each pair, how many matches are `confirmed`, only `hinted`, `disputed` or `against`."""
    renamed = dict(zip(PAIR, _RIVALS, strict=True))
    near = near.with_columns(in_order("opponent", "opponent_2", _RIVALS)).join(
        alike.rename(renamed).with_columns(look_alike=True), _RIVALS, "left"
    )
    near = near.with_columns(_class_of(side, classes) for side in _RIVALS)
    spans = spans.group_by(_class_of("team", classes), "source").agg(
        col("first").min(), col("last").max()
    )
    differing = _concurrent(near.select(one="rival", other="rival_2").unique(), spans)
    near = near.join(differing.rename(renamed).with_columns(differ=True), _RIVALS, "left")

    same = col("rival") == col("rival_2")
    match = pl.struct("day", "scored", "conceded")
    agreed = near.group_by(PAIR).agg(
        confirmed=match.filter(col("agree") & same).n_unique(),
        hinted=match.filter(col("agree") & (same | col("look_alike").is_not_null())).n_unique(),
    )
    explained = col("agree") & (same | col("differ").is_null())
    clashes = (
        pl.concat(near.with_columns(at=at, side=side) for side, at in enumerate(["at", "at_2"]))
        .group_by(*PAIR, "side", "at")
        .agg(clash=col("close").any() & ~explained.any(), same=(col("close") & same).any())
        .group_by(*PAIR, "side")
        .agg(
            disputed=(col("clash") & col("same")).sum(), against=(col("clash") & ~col("same")).sum()
        )
    )
    return agreed.join(clashes.group_by(PAIR).agg(col("disputed", "against").max()), PAIR)


def _listed(
    weighed: pl.DataFrame,
    classes: dict[int, int],
    preference: Callable[[int], Any],
    teams: Sequence[str],
) -> list[Spelling]:
    kept: dict[int, int] = {}
    for team in sorted(classes, key=preference):
        kept.setdefault(classes[team], team)
    found: dict[tuple[int, int], Spelling] = {}
    rows = weighed.sort("confirmed", "hinted", *PAIR)
    for *pair, confirmed, hinted, against in rows.select(
        *PAIR, "confirmed", "hinted", col("against") + col("disputed")
    ).iter_rows():
        same_as, name = sorted(
            (kept[classes[t]] if t in classes else t for t in pair), key=preference
        )
        if name == same_as:
            for team in {*pair} - {name}:
                found[team, name] = Spelling(teams[team], teams[name], confirmed, 0, sure=True)
        elif hinted > against:
            found[name, same_as] = Spelling(
                teams[name], teams[same_as], hinted, against, sure=False
            )
    return sorted(found.values(), key=lambda each: (not each.sure, -each.matches, each.name))
