"""Several sources of the same matches: what joins, what must not, and what subscribers are told."""

import pytest

from stream.errors import RatingsError
from tests.support.events import Run, alias, fixture, result, void


def said(source, match_id, score=(1, 0), at="2024-01-01", teams="AB", **more):
    return result(match_id, *teams, *score, source=source, played_at=at, **more)


def scores(run):
    return run.view().history().matches[["home_score", "away_score"]].tolist()


def changes(sent):
    return [event["change"] for event in sent["matches"]]


OVERLAP = [said(s, f"{s}{day}", at=f"2023-01-0{day}", teams="CD") for s in "xy" for day in "123"]


def test_two_feeds_of_one_win_count_once_and_the_second_confirms_it():
    run = Run([said("x", "1", (2, 1), "2024-01-01T15:00:00Z")])
    sent = run.send(said("y", "77", (1, 2), "2024-01-01T16:50:00Z", teams="BA"))
    assert run.ratings() == {"A": 1510, "B": 1490}
    assert (sent["changes"], changes(sent)) == ([], ["confirmed"])
    assert (sent["matches"][0]["match_ids"], sent["matches"][0]["sources"]) == (
        ["1", "77"],
        ["x", "y"],
    )
    assert run.view().match("77").event == run.view().match("1").event


@pytest.mark.parametrize(
    ("events", "count"),
    [
        pytest.param([said(s, s + g) for s in "xy" for g in "12"], 2, id="double-header"),
        pytest.param(
            [said("x", "1", at="2024-01-01T19:00Z"), said("y", "2", at="2024-01-02")],
            2,
            id="series",
        ),
        pytest.param(
            [said("x", "1"), said("y", "2", (0, 1), "2024-01-08", "BA")], 2, id="two legs"
        ),
        pytest.param(
            [said("x", str(n), at=f"2024-01-01T10:{n}0Z") for n in range(3)], 3, id="rematches"
        ),
        pytest.param([said(s, s, at="1970-01-01") for s in "xy"], 2, id="undated"),
        pytest.param([said(s, s, (None, None), outcome="home") for s in "xyz"], 3, id="judges"),
        pytest.param([said("x", "1"), said("y", "1", teams="CD")], 2, id="one id"),
        pytest.param(
            [said("x", "1"), said("y", "1", teams="CD", revision=1)], 2, id="one id, revised"
        ),
        pytest.param([said("x", "1"), said("y", "2", (2, 0))], 2, id="strangers who differ"),
        pytest.param(
            [said("x", "1", at="2024-01-01T00:00Z"), said("y", "2", at="2024-01-01T19:00Z")],
            2,
            id="midnight",
        ),
        pytest.param(
            [{"type": "sources", "merge": False}, said("x", "1"), said("y", "2")], 2, id="merge off"
        ),
        pytest.param(
            [
                *OVERLAP,
                said("x", "1", at="2024-01-01T19:00Z"),
                said("y", "2", (2, 0), "2024-01-02"),
            ],
            5,
            id="next day",
        ),
    ],
)
def test_different_matches_are_not_joined(events, count):
    assert Run(events).view().results == Run(*([e] for e in events)).view().results == count


def test_a_dispute_goes_to_the_first_then_the_majority_then_trust_then_a_repair():
    run = Run(OVERLAP, [said("x", "1", (1, 0))])
    assert changes(run.send(said("y", "2", (0, 2)))) == ["disputed"]
    assert (scores(run)[-1], run.view().match("2").decided_by) == ((1, 0), "arrival")
    assert changes(
        run.send(said("z", "1", (0, 2)), {"type": "sources", "trust": ["q", "y", "z", "x"]})
    ) == ["corrected"]
    run.send({"type": "sources", "trust": ["x", "y", "z"], "revision": 1})
    assert (scores(run)[-1], run.view().match("2").decided_by) == ((1, 0), "trust")
    sent = run.send(said("y", "2", (3, 3), revision=1, by_hand=True))
    assert (scores(run)[3:], sent["matches"][0]["disputed"]) == ([(3, 3)], False)
    majority = Run(
        [said(s, "1", score) for s, score in zip("xyz", [(1, 0), (0, 2), (0, 2)], strict=True)]
    )
    assert (scores(majority), majority.view().match("1").decided_by) == ([(0, 2)], "majority")


def test_a_source_voids_only_its_own_report_and_a_hand_the_whole_match():
    run = Run([said("x", "1"), said("y", "2")])
    assert (run.send(void("1", source="x"))["changes"], scores(run)) == ([], [(1, 0)])
    run.send(said("x", "1", revision=2))
    assert (changes(run.send(void("2"))), scores(run)) == (["voided"], [])
    sent = run.send(said("y", "2", revision=2))
    assert ([e["cause"] for e in sent["changes"]], changes(sent)) == (["restatement"], ["restored"])


def test_a_repair_of_the_date_takes_every_source_with_it_and_joins_one_that_had_it_right():
    run = Run([said("x", "1"), said("y", "2"), said("z", "3", at="2024-01-09")])
    run.send(said("x", "1", at="2024-01-09", revision=1, by_hand=True))
    assert len(scores(run)) == 1
    assert [r.event.source for r in run.view().match("3").reports] == ["x", "y", "z", "x"]


@pytest.mark.parametrize("repair", [{"source": None}, {"by_hand": True}])
def test_a_later_edit_wins_over_a_repair_only_in_the_fields_that_it_changed(repair):
    run = Run([said("x", "1")], [said("x", "1", (0, 5), revision=1) | repair])
    run.send(said("x", "1", competition="Cup", revision=1))
    assert (scores(run), run.view().match("1").event.competition) == ([(0, 5)], "Cup")
    run.send(said("x", "1", (2, 2), competition="Cup", revision=2))
    assert scores(run) == [(2, 2)]


def test_a_source_that_starts_at_a_higher_revision_corrects_the_whole_match():
    run = Run([said("x", "1"), said("y", "2")], [said("desk", "1", (0, 4), revision=1)])
    assert scores(run) == [(0, 4)]


def test_an_id_that_names_two_matches_needs_its_source():
    view = Run([said("x", "1"), said("y", "1", teams="CD")]).view()
    assert view.match("1", "y").event.home == "C"
    with pytest.raises(RatingsError, match="different matches"):
        view.match("1")


@pytest.mark.parametrize("order", [1, -1])
def test_an_outcome_agrees_with_its_score_and_the_fuller_counts(order):
    run = Run(*[[said("x", "1", (None, None), outcome="home")], [said("x", "1", (3, 0))]][::order])
    assert (scores(run), run.reasons()) == ([(3, 0)], [])


def test_what_one_report_lacks_comes_from_another_the_right_way_round():
    run = Run([said("x", "1"), said("y", "2", (0, 1), teams="BA", stats={"home_shots": 4})])
    assert run.view().history().matches[["home_shots", "away_shots"]].tolist() == [(-1, 4)]


def test_an_alias_joins_what_it_makes_equal_and_clearing_it_parts_them():
    run = Run([said("x", "1"), said("y", "2", teams=["A FC", "B"])])
    sent = run.send(alias("A FC", "A"))
    assert (run.ratings(), changes(sent)) == ({"A": 1510, "B": 1490}, ["confirmed"])
    assert sent["changes"][0]["causes"][0] == {"kind": "alias", "name": "A FC"}
    sent = run.send(alias("A FC", "A FC", revision=1))
    assert (len(scores(run)), [e["cause"] for e in sent["changes"]]) == (2, ["restatement"])


def test_a_change_that_moves_no_rating_is_still_told():
    run = Run([said("x", "1"), fixture("f", "A", "B")])
    assert changes(run.send(said("x", "1", competition="Cup", revision=1))) == ["corrected"]
    assert changes(run.send(said("x", "1", at="2024-01-02", competition="Cup", revision=2))) == [
        "moved"
    ]
    assert changes(run.send(fixture("f", "A", "B", day=29, revision=1))) == ["moved"]
    assert changes(run.send(void("f", 1))) == ["voided"]


def test_every_result_gets_its_own_event_behind_one_dated_far_ahead():
    run = Run(
        [said("x", "typo", at="2206-01-01")],
        *([said("x", str(n), teams="AC")] for n in range(9, 0, -1)),
    )
    own = [event["match_id"] for event in run.published["changes"] if event["cause"] == "result"]
    assert own == [f["match_id"] for f in run.published["forecasts"]] == ["typo", *"987654321"]


def test_two_feeds_fixtures_show_once_and_a_result_settles_only_one_game():
    def open_ids():
        return run.view().history().fixture_ids

    run = Run([fixture(s + game, "A", "B", source=s) for s in "xy" for game in "12"])
    assert open_ids() == ["x1", "x2"]
    run.send(said("y", "y1", at="2024-01-28"))
    assert open_ids() == ["x2"]
    run.send(said(None, "typed", (5, 5), "2024-01-28T20:00Z"))
    assert open_ids() == []
    run.send(void("typed"))
    assert open_ids() == ["x2"]


def test_a_conditional_change_is_rejected_once_the_match_has_moved_on():
    run = Run([said("x", "1")])
    mine = said(
        "x", "1", (0, 2), revision=1, by_hand=True, if_version=run.view().match("1").version
    )
    run.send(mine, mine, mine | {"revision": 2, "home_score": 9})
    assert (scores(run), ["has changed" in reason for reason in run.reasons()]) == (
        [(0, 2)],
        [True],
    )


@pytest.mark.parametrize("cut", [1, 2])
def test_a_voided_match_that_another_source_brings_back_is_not_announced_again(cut):
    later = [void("1", source="x"), said("y", "2")]
    run = Run([said("x", "1")], later[:cut], later[cut:])
    assert (len(scores(run)), len(run.published["forecasts"])) == (1, 1)


def test_rows_and_repairs_as_the_first_release_stored_them_resolve_as_they_did():
    def row(source, revision, score, **more):
        return said(source, "1", score, revision=revision, published_as=f"@{revision}", **more)

    steps = [
        (row("a.csv", 0, (1, 0)), [(1, 0)]),
        (said("a.csv", "1", (0, 5), revision=1), [(0, 5)]),  # A correction kept the source.
        (row("b.csv", 2, (2, 2)), [(2, 2)]),  # The file was renamed and edited.
        (row("a.csv", 3, (1, 0), competition="Cup"), [(1, 0)]),
        (void("1", 4), []),
        (said("a.csv", "1", (1, 0), revision=5, competition="Cup"), [(1, 0)]),
    ]
    run = Run()
    for event, expected in steps:
        run.send(event)
        assert scores(run) == expected, event


@pytest.mark.parametrize("order", [1, -1])
def test_arrival_does_not_choose_between_two_repairs_of_one_revision(order):
    hand = {"revision": 1, "by_hand": True}
    reports = [said("x", "1"), said("y", "2")]
    repairs = [said("x", "1", (0, 3), **hand), said("y", "2", (0, 4), **hand)]
    assert scores(Run(reports, repairs[::order])) == [(0, 4)]
    assert scores(Run(reports, [repairs[0], void("2")][::order])) == []


@pytest.mark.parametrize(
    "withdrawal",
    [
        [said("y", "1", teams="CD", revision=1), void("1", 2, source="y")],
        [said("y", "1", teams="CD", revision=1, status="postponed")],
        [fixture("1", "C", "D", source="y"), void("1", source="y", by_hand=True)],
        [said("y", "1", teams="CD"), void("1", source="y", by_hand=True)],
    ],
)
def test_a_void_spares_another_sources_match_that_only_shares_its_id(withdrawal):
    played = Run([said("x", "1")], *([event] for event in withdrawal))
    assert played.ratings() == {"A": 1510, "B": 1490}
    assert {report.event.source for report in played.view().match("1", "x").reports} == {"x"}
    expected = Run([fixture("1", "A", "B", source="x")], *([event] for event in withdrawal))
    assert expected.view().history().teams == ["A", "B"]


@pytest.mark.parametrize(
    ("repair", "edit", "counts"),
    [
        (("BA", (0, 1)), ("BA", (0, 1)), ("B", 0, 1)),
        (("BA", (0, 1)), ("AB", (3, 0)), ("B", 0, 3)),
        (("AB", (5, 0)), ("BA", (0, 1)), ("B", 0, 5)),
        (("AB", (5, 0)), ("BA", (1, 0)), ("B", 1, 0)),
    ],
)
def test_a_repair_and_a_later_edit_may_each_swap_the_teams(repair, edit, counts):
    run = Run(
        [said("x", "1"), said("x", "1", repair[1], teams=repair[0], revision=1, by_hand=True)]
    )
    run.send(said("x", "1", edit[1], teams=edit[0], revision=1))
    event = run.view().match("1").event
    assert (event.home, event.home_score, event.away_score) == counts
