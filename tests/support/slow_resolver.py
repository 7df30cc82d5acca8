"""One pool's matches from its events, slowly and obviously. It shares no code with the product."""

from collections import Counter
from datetime import datetime, timedelta
from itertools import combinations

HOURS = timedelta(hours=1)


def slow_matches(events):
    """Each match that counts, as a result event after aliases, in match order."""
    names = {e["name"]: e["same_as"] for e in _latest(events, ["alias"], "name")}
    policy = {"trust": [], "merge": True} | next(iter(_latest(events, ["sources"])), {})
    own = [e for e in events if not e.get("by_hand")]
    keys = [(e.get("source"), e.get("match_id")) for e in own]
    reports = [
        _report(e, names, policy, keys.index((e["source"], e["match_id"])))
        for e in _latest(own, ["result", "void"], "source", "match_id")
        if e["type"] == "result"
    ]
    reports.sort(key=lambda r: (r["source"], r["time"], r["match_id"]))
    voided = {(e["source"], e["match_id"]) for e in events if e.get("by_hand")}
    matches = [
        _version(group)
        for group in _groups(reports, policy)
        if not any((r["source"], r["match_id"]) in voided for r in group)
    ]
    return sorted(matches, key=lambda m: (m["time"], m["match_id"], m["source"]))


def _latest(events, types, *key):
    chosen = sorted((e for e in events if e["type"] in types), key=lambda e: e.get("revision", 0))
    return {tuple(e[field] for field in key): e for e in chosen}.values()


def _report(event, names, policy, arrival):
    home, away = (names.get(event[side], event[side]) for side in ("home", "away"))
    scores = event.get("home_score"), event.get("away_score")
    outcome = (
        event.get("outcome")
        or ("draw", "home", "away")[(scores[0] > scores[1]) - (scores[0] < scores[1])]
    )
    trust = policy["trust"]
    return event | {
        "home": home,
        "away": away,
        "time": datetime.fromisoformat(event["played_at"]),
        "timed": "T" in event["played_at"],
        "goals": None if None in scores else dict(zip((home, away), scores, strict=True)),
        "winner": {"home": home, "away": away}.get(outcome),
        "trust": trust.index(event["source"]) if event["source"] in trust else 99,
        "arrival": arrival,
    }


def _agree(a, b):
    return a["winner"] == b["winner"] and (
        not a["goals"] or not b["goals"] or a["goals"] == b["goals"]
    )


def _timing(a, b):
    """0 if close, 1 if on one date only in another zone, 2 if apart; and the gap."""
    if a["timed"] == b["timed"]:
        gap = abs(a["time"] - b["time"])
        return 0 if gap <= 3 * HOURS * a["timed"] else 2, gap
    into_day = (a["time"] - b["time"]) * (1 if a["timed"] else -1)
    if 0 * HOURS <= into_day < 24 * HOURS:
        return 0, 0 * HOURS
    return 1 if -14 * HOURS <= into_day < 36 * HOURS else 2, max(-into_day, into_day - 24 * HOURS)


def _groups(reports, policy):
    def fits(a, b, covering):
        if a["source"] == b["source"] or {a["home"], a["away"]} != {b["home"], b["away"]}:
            return False
        if a["match_id"] == b["match_id"]:
            return True
        faults = _timing(a, b)[0] + (not _agree(a, b))
        return bool(policy["merge"] and a["goals"] and b["goals"]) and faults <= covering(a, b)

    def rank(pair):
        a, b = (reports[at] for at in pair)
        return a["match_id"] != b["match_id"], not _agree(a, b), *_timing(a, b), pair

    groups = {at: {at} for at in range(len(reports))}

    def join(covering):
        for one, other in sorted(combinations(groups, 2), key=rank):
            if all(
                fits(reports[a], reports[b], covering) for a in groups[one] for b in groups[other]
            ):
                both = groups[one] | groups[other]
                groups.update(dict.fromkeys(both, both))
        return [
            [reports[at] for at in sorted(group)]
            for at, group in groups.items()
            if at == min(group)
        ]

    def shows_overlap(a, b):
        return a is not b and a["goals"] and b["goals"] and _agree(a, b) and not _timing(a, b)[0]

    overlaps = Counter(
        pair
        for group in join(lambda *_: False)
        for pair in combinations(
            [a["source"] for a in group if any(shows_overlap(a, b) for b in group)], 2
        )
    )
    return join(
        lambda a, b: (
            max(a["trust"], b["trust"]) < 99 or overlaps[*sorted([a["source"], b["source"]])] >= 3
        )
    )


def _version(group):
    by_say = sorted(
        group, key=lambda r: (r["trust"], -sum(_agree(r, o) for o in group), r["arrival"])
    )
    winner = next((r for r in by_say if r["goals"] and _agree(r, by_say[0])), by_say[0])
    lead = min((r for r in group if _agree(r, winner)), key=lambda r: (r["trust"], not r["timed"]))
    goals = winner["goals"] or {}
    return lead | {f"{side}_score": goals.get(lead[side]) for side in ("home", "away")}
