"""Matches between sides of players, through everything that a ledger does to pairs."""

import json

import msgspec
import numpy as np
import pytest
from pytest import approx

import stream
from stream.cli.logs.watch import describe
from stream.events.outputs import Forecast, OutputEvent
from stream.events.times import parse_times
from stream.ledger.standings import standings_of
from stream.workers.follower import writer_for
from tests.support.events import Run, alias, contest, encoded, result, settings, void
from tests.support.logs import read_outputs, settle

PLAYERS = list("ABCDEFGH")


def messy_feed(seed):
    """The clean results, and batches that reach them late, twice, corrected, voided and renamed."""
    random = np.random.default_rng(seed)

    def version(number, revision):
        who, day = "".join(random.permutation(PLAYERS)), int(random.integers(1, 29))
        more = {"day": day, "revision": revision}
        tied = [{"players": [player], "place": int(random.integers(1, 4))} for player in who[:5]]
        scored = [
            {"players": list(who[i : i + 2]), "score": int(random.integers(9))} for i in (0, 2)
        ]
        return [
            result(f"m{number}", who[0], who[1], **more),
            contest(f"m{number}", *scored, **more),
            contest(f"m{number}", *tied, **more),
            contest(
                f"m{number}",
                {"players": list(who[:3]), "place": 2, "shares": [1, 0.5, 0.5]},
                {"players": [who[3]], "place": 1},
                **more,
            ),
            contest(f"m{number}", who[0] + "X", who[1] + "Y", who[2] + "X", **more),
        ][random.integers(5)]

    clean = [version(number, 1) for number in range(25)]
    misspelt = [json.loads(json.dumps(event).replace('"A"', '"a."')) for event in clean[:8]]
    mistakes = [version(number, 0) for number in range(15, 30)]
    voids = [void(f"m{number}") for number in range(25, 30)]
    events = [*misspelt, *clean[8:], *clean[8:12], *mistakes, *voids, alias("a.", "A")]
    events = [events[index] for index in random.permutation(len(events))]
    cuts = sorted(random.integers(len(events), size=14).tolist())
    return clean, [events[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]


def followed(changes):
    """The ratings that a subscriber ends with, if no change leaves a gap."""
    last = {}
    for change in (change for event in changes for change in event["changes"]):
        key = change["team"], change["model"]
        assert last.get(key, change["before"]) == change["before"]
        last[key] = change["after"]
    return last


@pytest.mark.parametrize("seed", range(12))
def test_a_mended_pool_equals_a_clean_replay_now_and_in_the_past(seed):
    clean, batches = messy_feed(seed)
    run, history = Run(*batches), Run(clean).view().history()
    assert run.reasons() == []
    table = standings_of(history)
    assert run.view().standings() == table
    assert run.view().rated("skill").pool.tobytes() == history.rate("skill").pool.tobytes()
    (until,) = parse_times(["2024-01-15"])
    assert run.view().standings(until) == standings_of(history.until(until))

    last = followed(run.published["changes"])
    for row in table:
        assert run.ratings(row.model)[row.team] == row.rating
        assert last.get((row.team, row.model), row.rating) == row.rating
    announced = [e["match_id"] for e in run.published["changes"] if e["cause"] == "result"]
    assert announced == [event["match_id"] for event in run.published["forecasts"]]
    assert len(announced) == len(set(announced)) >= 25


def test_both_logs_publish_and_restore_a_mended_pool(any_log):
    clean, batches = messy_feed(0)
    for some in (batches[:8], batches[8:]):
        with stream.open_log(any_log.address, any_log.prefix) as log:
            writer = writer_for(log)
            for batch in filter(None, some):
                writer.append(encoded(batch), ["default"] * len(batch))
            settle(log)
            changes, rows = read_outputs(log, "changes"), log.table()
    with stream.open_log(any_log.address, any_log.prefix) as log:
        assert stream.verify(log).differences == []
    expected = Run(clean).ratings("skill")
    assert {row.team: row.ratings["skill"] for row in rows} == expected
    assert {team: followed(changes)[team, "skill"] for team in expected} == expected


def test_skill_joins_the_default_models_with_the_first_match_between_sides():
    run = Run([result("m", "A", "B")])
    assert "skill" not in run.table["default", "A"]["ratings"]
    (changed,) = [
        e for e in run.send(contest("d", "AB", "CD", day=2))["changes"] if "match_id" in e
    ]
    assert {change["model"] for change in changed["changes"]} == {"skill", "elo"}
    assert run.ratings("kalman")["C"] == 0
    assert followed(run.published["changes"])["B", "skill"] == run.ratings("skill")["B"]


def test_a_forecast_gives_each_sides_chance_and_three_way_chances_only_for_two():
    fixture = contest("next", {"players": ["A"]}, {"players": ['"B"']}, {"players": ["C"]}, day=9)
    run = Run(
        [
            contest("d", "AB", "CD"),
            contest("r", "A", "B", "C", day=2),
            fixture | {"type": "fixture"},
        ]
    )
    doubles, race, upcoming = (msgspec.convert(f, Forecast) for f in run.published["forecasts"])
    assert [side.p_win for side in doubles.sides] == [doubles.p_home, doubles.p_away]
    assert doubles.p_home + doubles.p_draw + doubles.p_away == approx(1)
    assert (race.p_home, race.home, race.model) == (None, None, "skill")
    assert sum(side.p_win for side in race.sides) == approx(1)
    assert sum(side.expected_place for side in race.sides) == approx(6)
    predicted = stream.predict_sides(run.view().history(), ["A", '"B"', "C"], on="2024-01-09")
    assert (upcoming.stage, upcoming.sides) == ("upcoming", predicted.sides)
    assert "A / B 46%, C / D 46%" in describe(doubles)


def test_a_result_that_no_model_rates_is_still_announced():
    sent = Run([settings({"poisson": {}})]).send(contest("r", "A", "B", "C", "D"))
    ((changed,), (forecast,)) = sent["changes"], sent["forecasts"]
    assert changed["changes"] == []
    assert "no model" in describe(msgspec.convert(changed, OutputEvent))
    assert (forecast["model"], forecast["sides"][0]["p_win"]) == ("base-rates", 0.25)


def test_the_events_of_a_huge_field_come_in_parts_that_a_broker_takes():
    names = [f"the runner {n:05}" for n in range(10_000)]
    field = [{"players": [name], "place": place} for place, name in enumerate(names, 1)]
    sent = Run().send(
        contest("before", "A", "B", "C"),
        contest("race", *field, day=2),
        result("after", "A", "B", day=3),
    )
    for topic in ("changes", "forecasts"):
        first, *parts, last = sent[topic]
        assert [first["match_id"], last["match_id"], "part" in first] == ["before", "after", False]
        numbers = [(part.get("part", 1), part.get("parts", 1)) for part in parts]
        assert numbers == [(n + 1, len(parts)) for n in range(len(parts))]
        assert (len(parts) > 1) == (topic == "changes")
        assert max(len(msgspec.json.encode(part)) for part in parts) < 1_000_000
    assert [side["players"][0] for part in parts for side in part["sides"]] == names
    assert len(followed(sent["changes"][1:-1])) == 2 * len(names)
