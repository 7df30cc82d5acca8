"""Unruly feeds: every kind of event, about so few matches that they all bear on each other."""

import random

from tests.support.events import alias, settings, void

SOURCES = (None, "x", "y", "z")
FEATURES = ("hand", "sourceless", "fixtures", "live", "called off", "aliases", "policy", "sides")
FEATURES += ("pools", "versions", "settings", "shared ids", "published")


def unruly_events(seed, features=FEATURES):
    """Each feed uses about half of the features."""
    rng = random.Random(seed)
    using = {feature for feature in features if rng.random() < 0.5}
    events = []
    for number in range(rng.randint(1, 6)):
        truth = _match(rng, using) | {"pool": rng.choice("pq") if "pools" in using else "p"}
        for source in rng.sample(SOURCES["sourceless" not in using :], rng.randint(1, 3)):
            shared = "shared ids" in using and rng.random() < 0.5
            match_id = f"m{rng.choice([number, number, 0])}" if shared else f"{source}{number}"
            events += _story(rng, using, truth | {"source": source, "match_id": match_id})
    for revision in range(rng.randrange(3)):
        rule = {"pool": "p", "revision": revision}
        if "aliases" in using:
            events.append(alias("a", rng.choice("AAaB"), **rule))
        if "policy" in using:
            trust, merge = rng.sample("xyz", rng.randrange(4)), rng.random() < 0.8
            events.append({"type": "sources", "trust": trust, "merge": merge, **rule})
        if "settings" in using:
            events.append(settings({"elo": {"k": 10 + revision}}, **rule))
    events += rng.choices(events, k=1)
    if rng.random() < 0.6:
        rng.shuffle(events)
    return events


def cut(events, rng):
    cuts = sorted(rng.choices(range(len(events)), k=3))
    return [events[a:b] for a, b in zip([0, *cuts], [*cuts, len(events)], strict=True) if a < b]


def _match(rng, using):
    time = rng.choice(["", "T01:00:00Z", "T12:00:00Z", "T14:00:00Z", "T16:00:00Z"])
    when = {"played_at": f"2024-01-0{rng.choice('1125')}{time}"}
    if "sides" in using and rng.random() < 0.5:
        players = rng.sample("ABCD", 4)
        teams = rng.choice([[players[:2], players[2:]], [[name] for name in players[:3]]])
        return when | {"sides": [{"players": team, "score": rng.randrange(2)} for team in teams]}
    home, away = rng.sample("AB" if rng.random() < 0.6 else "ABC", 2)
    scores = {"home_score": rng.randrange(2), "away_score": rng.randrange(2)}
    return when | {"home": home, "away": away} | scores


def _account(rng, using, truth):
    """It may be the other way round, or wrong in its time, its score or a name."""
    event = truth | {"type": "result"}
    if rng.random() < 0.25:
        event["played_at"] = _match(rng, using)["played_at"]
    if "sides" in event:
        sides = rng.sample(event["sides"], len(event["sides"]))
        if rng.random() < 0.3:
            sides[0] = sides[0] | {"score": 2}
        if "aliases" in using and rng.random() < 0.3:
            sides = [s | {"players": [p.replace("A", "a") for p in s["players"]]} for s in sides]
        return event | {"sides": sides}
    if rng.random() < 0.3:
        event["home_score"] = rng.randrange(3)
    if rng.random() < 0.2:
        for one, other in (("home", "away"), ("home_score", "away_score")):
            event[one], event[other] = event[other], event[one]
    if "aliases" in using and rng.random() < 0.3:
        event |= {side: event[side].replace("A", "a") for side in ("home", "away")}
    if rng.random() < 0.1:
        event["competition"] = "Cup"
    return event


def _story(rng, using, truth):
    """All that one source says under one id, and the repairs of it."""
    address = {field: truth[field] for field in ("pool", "source", "match_id")}
    events = []

    def maybe(feature, chance):
        return feature in using and rng.random() < chance

    def add(event, revision, **more):
        if maybe("versions", 0.1):
            more["if_version"] = len(events)
        events.append(event | {"revision": revision} | more)

    def withdrawal():
        return void(**address)

    for revision in range(rng.choice([0, 1, 1, 2]) * ("fixtures" in using)):
        add(_account(rng, using, truth), revision, status="scheduled")
    if maybe("fixtures", 0.1) and "hand" in using:
        add(_account(rng, using, truth), 1, status="scheduled", by_hand=True)
    if "sides" not in truth and maybe("live", 0.5):
        for revision in range(rng.randint(1, 2)):
            add(_account(rng, using, truth), revision, type="live", minute=10 + revision)
    is_published = maybe("published", 0.5)
    for revision in range(rng.choice([0 if events else 1, 1, 1, 2, 3])):
        mark = {"published_as": f"{truth['source']}@{revision}"} if is_published else {}
        if maybe("called off", 0.2):
            add(_account(rng, using, truth), revision, status="postponed")
        elif revision and rng.random() < 0.4:
            add(withdrawal(), revision, **mark)
        else:
            add(_account(rng, using, truth), revision, **mark)
    for feature, how in (("hand", {"by_hand": True}), ("sourceless", {"source": None})):
        if maybe(feature, 0.25):
            repair = withdrawal() if rng.random() < 0.4 else _account(rng, using, truth)
            add(repair, rng.randint(1, 3), **how)
    return events
