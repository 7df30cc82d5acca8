import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stream
from stream import RatingsError, publish
from stream.files.formats.opening import Document
from stream.workers.follower import writer_for
from tests.support.publishing import HEADER, counts, csv, elo, table

ROWS = ["2024-05-04,A,B,2,1", "2024-05-04,B,C,0,0", "2024-05-04,C,A,4,4", "2024-05-11,A,C,1,3"]
FIRST = "2024-05-04/A/B"


def events(log):
    file = io.BytesIO()
    stream.export(file, log)
    return [json.loads(line) for line in file.getvalue().splitlines()]


def test_publishing_again_adds_nothing(log):
    assert counts(publish(csv(*ROWS), log)) == {"new": 4}
    assert counts(publish(csv(*ROWS), log)) == {"unchanged": 4}
    assert len(events(log)) == 4
    assert table(log) == table(csv(*ROWS))


def test_a_double_header_is_two_matches_once(log):
    file = csv("2024-05-04,Åby,Brook Town,2,1", "2024-05-04,Åby,Brook Town,1,2")
    publish(file, log)
    assert publish(file, log).events == 0
    assert elo(log)["Åby"] == pytest.approx(1499.425, abs=1e-3)


def test_an_edited_score_is_one_correction(log):
    publish(csv(*ROWS), log)
    mended = csv(*ROWS).replace(b"4,4", b"4,2")
    done = publish(mended, log)
    assert (counts(done), done.events) == ({"corrected": 1, "unchanged": 3}, 1)
    assert done.corrections == ["2024-05-04/C/A: C 4-4 A → C 4-2 A"]
    assert table(log) == table(mended)


@pytest.mark.parametrize("at", range(4))
def test_a_row_put_in_or_taken_out_sends_only_itself(log, at):
    fewer = csv(*ROWS[:at], *ROWS[at + 1 :])
    publish(fewer, log, source="feed")
    assert publish(csv(*ROWS), log, source="feed").events == 1
    assert table(log) == table(csv(*ROWS))
    assert counts(publish(fewer, log, source="feed")) == {"unchanged": 3, "unlisted": 1}
    assert publish(fewer, log, source="feed", replace=True).events == 1
    assert table(log) == table(fewer)


def test_a_renamed_team_counts_once_with_replace(log):
    publish(csv(*ROWS), log, source="feed")
    renamed = csv(*ROWS).replace(b",A,", b",Z,")
    done = publish(renamed, log, source="feed", replace=True)
    assert counts(done) == {"new": 3, "voided": 3, "unchanged": 1}
    assert table(log) == table(renamed)


def test_replace_voids_only_its_own_source_in_its_own_pool(log):
    publish(csv(ROWS[0]), log, source="other")
    publish(csv(*ROWS), log, source="feed", pool="cup")
    publish(csv(*ROWS[1:]), log, source="feed")
    assert counts(publish(csv(ROWS[3]), log, source="feed", replace=True))["voided"] == 2
    assert [len(history.matches) for history in stream.load(log)] == [4, 2]


def test_replace_needs_a_source_and_spares_bad_rows(log):
    with pytest.raises(RatingsError, match="`source`"):
        publish(csv(*ROWS), log, replace=True)
    publish(csv(*ROWS), log, source="feed")
    with pytest.warns(stream.RatingsWarning) as warned:
        typo = csv(*ROWS).replace(b"4,4", b"4,x")
        assert publish(typo, log, source="feed", replace=True, skip_invalid=True).events == 0
    assert "Nothing was voided" in str(warned[-1].message)


def test_a_file_published_with_no_source_can_be_given_one(log):
    publish(csv(*ROWS), log)
    assert counts(publish(csv(*ROWS), log, source="feed")) == {"unchanged": 4}
    assert publish(csv(*ROWS), log, source="feed").events == 0
    publish(csv(*ROWS[1:]), log, source="feed", replace=True)
    assert table(log) == table(csv(*ROWS[1:]))


def test_repairs_outlast_the_file_and_edits_to_other_fields(log):
    publish(csv(*ROWS), log)
    stream.correct(FIRST, log, score="0-5")
    stream.void("2024-05-04/B/C", log)
    repaired = table(log)
    assert publish(csv(*ROWS), log).events == 0
    publish(csv(*(f"{row},Cup" for row in ROWS), header=f"{HEADER},competition"), log)
    assert table(log) == repaired
    [history] = stream.load(log)
    assert {history.labels[label] for label in history.matches["competition"]} == {"Cup"}


def test_a_copy_of_an_event_with_a_raised_revision_is_a_repair(log):
    publish(csv(*ROWS), log)
    publish(json.dumps(events(log)[0] | {"revision": 1, "home_score": 0}).encode(), log)
    assert publish(csv(*ROWS), log).events == 0
    assert elo(log) == elo(csv(*ROWS).replace(b"2,1", b"0,1"))


def test_a_new_score_in_the_file_overrules_a_repair(log):
    publish(csv(*ROWS), log)
    stream.correct(FIRST, log, score="0-5")
    edited = csv(*ROWS).replace(b"2,1", b"3,3")
    publish(edited, log)
    assert table(log) == table(edited)


def test_a_repair_stays_with_its_game_when_an_earlier_meeting_is_removed(log):
    games = ["2024-05-04,A,B,2,1", "2024-05-04,A,B,1,2"]
    publish(csv(*games), log, source="feed")
    stream.correct(f"{FIRST}/2", log, score="7-0")
    done = publish(csv(games[1]), log, source="feed", replace=True)
    assert counts(done) == {"unchanged": 1, "voided": 1}
    assert table(log) == table(csv("2024-05-04,A,B,7,0"))


def test_a_fixture_becomes_its_result_and_an_old_list_does_not_undo_it(log):
    fixtures, played = csv(ROWS[0], "2024-06-01,B,A,,"), csv(ROWS[0], "2024-06-01,B,A,1,0")
    assert counts(publish(fixtures, log, source="feed")) == {"new": 1, "fixtures": 1}
    assert counts(publish(played, log, source="feed")) == {"new": 1, "unchanged": 1}
    assert publish(fixtures, log, source="feed").events == 0
    assert table(log) == table(played)
    assert counts(publish(fixtures, log, source="feed", replace=True))["voided"] == 1
    assert stream.load(log)[0].fixture_ids == ["2024-06-01/B/A"]


def test_another_source_that_disagrees_is_kept_and_the_first_counts(log):
    publish(csv(*ROWS), log, source="one")
    done = publish(csv(*ROWS).replace(b"4,4", b"4,2"), log, source="two")
    assert (counts(done), done.disputed, done.events) == ({"unchanged": 3}, 1, 4)
    assert done.dispute_reasons[0].startswith('upload line 4: match "2024-05-04/C/A" is C 4-2 A')
    assert table(log) == table(csv(*ROWS))


def test_ids_that_start_again_do_not_overwrite_another_season(log):
    publish(csv("1,2023-05-04,A,B,2,1", header=f"match_id,{HEADER}"), log)
    done = publish(csv("1,2024-05-04,A,C,0,1", header=f"match_id,{HEADER}"), log)
    assert (counts(done), done.events) == ({"conflicts": 1}, 0)


def test_an_outcome_does_not_erase_a_score(log):
    publish(csv(*ROWS), log)
    winners = csv("2024-05-04,A,B,A", "2024-05-04,C,A,C", header="date,home,away,winner")
    assert publish(winners, log).events == 0


def test_a_row_that_an_alias_makes_impossible_is_a_conflict(log):
    publish(csv(ROWS[0]), log)
    stream.alias("Old A", "A", log)
    assert counts(publish(csv(ROWS[0], "2024-06-01,Old A,A,1,0"), log))["conflicts"] == 1


def test_rows_with_revisions_behave_as_events(log):
    header = f"match_id,revision,{HEADER}"
    publish(csv("m,1,2024-05-04,A,B,2,1", header=header), log)
    assert counts(publish(csv("m,0,2024-05-04,A,B,0,1", header=header), log)) == {"unchanged": 1}
    assert counts(publish(csv("m,1,2024-05-04,A,B,0,1", header=header), log)) == {"conflicts": 1}
    assert counts(publish(csv("m,2,2024-05-04,A,B,0,1", header=header), log)) == {"corrected": 1}


def test_undated_files_need_a_source_and_follow_the_pool(log):
    first, second = (csv(*rows, header="winner,loser") for rows in (["A,B", "B,C"], ["B,A", "C,A"]))
    with pytest.raises(RatingsError, match="`source`"):
        publish(first, log)
    publish(csv(*ROWS), log)
    publish(first, log, source="one")
    assert counts(publish(second, log, source="two")) == {"new": 2}
    assert table(log) == table([csv(*ROWS), first, second])
    assert counts(publish(first + b"C,B\n", log, source="one")) == {"new": 1, "unchanged": 2}
    assert table(log) == table([csv(*ROWS), first, second + b"C,B\n"])


def test_a_mended_winner_is_a_correction(log):
    publish(csv("A,B", "B,C", header="winner,loser"), log, source="club")
    done = publish(csv("B,A", "B,C", header="winner,loser"), log, source="club")
    assert counts(done) == {"corrected": 1, "unchanged": 1}


def test_a_bad_row_or_a_dry_run_leaves_no_log(tmp_path):
    path = tmp_path / "ratings.db"
    with pytest.raises(RatingsError, match="line 6"):
        publish(csv(*ROWS, "2024-06-01,A,A,1,0"), path)
    assert counts(publish(csv(*ROWS), path, dry_run=True)) == {"new": 4}
    assert not path.exists()


def test_settings_are_published_once(log):
    assert publish(csv(ROWS[0]), log, settings={"elo": {"k": 40}}).events == 2
    assert publish(csv(ROWS[0]), log, settings={"elo": {"k": 40}}).events == 0
    assert elo(log) == {"A": 1520, "B": 1480}


def test_events_are_appended_as_written_and_conflicts_are_foretold(log):
    result = {"type": "result", "match_id": "m", "played_at": "2024-05-04", "home": "A"}
    result |= {"away": "B", "outcome": "home", "note": "kept"}
    lines = [result, result, result | {"outcome": "away"}]
    done = publish("\n".join(map(json.dumps, lines)).encode(), writer_for(log))
    assert counts(done) == {"new": 1, "unchanged": 1, "conflicts": 1}
    assert "line 3: Conflict" in done.conflict_reasons[0]
    assert list(next(log.inputs({})).records) == [json.dumps(line).encode() for line in lines]


def test_halves_of_a_day_give_the_whole_in_either_order(log):
    rows = ["2024-05-01,A,C,1,0", *ROWS]
    halves = [csv(*rows[3:]), csv(*rows[:3])]
    for half in halves:
        publish(half, log)
    assert table(log) == table(halves) == table(csv(*rows))


def test_real_results_give_the_table_of_their_replay(shared, log):
    files = sorted(shared.glob("data/leagues/*/season-18*.csv"))
    assert publish(files, log).new == 1826
    assert publish(files[::-1], log).events == 0
    assert table(log) == table(files)


_rows = st.tuples(
    st.sampled_from(["2024-05-04", "2024-05-05"]),
    st.sampled_from(["A,B", "B,A", "A,C"]),
    st.sampled_from(["1,0", "0,0", "0,2", ","]),
).map(",".join)


@settings(max_examples=40)
@given(st.lists(st.lists(_rows, max_size=7), min_size=2, max_size=3), st.booleans())
def test_any_series_of_versions_ends_at_a_replay_of_the_last(versions, dated):
    with stream.open_log(":memory:") as log:
        for rows in versions:
            file = csv(*rows) if dated else csv(*(row[11:] for row in rows), header=HEADER[5:])
            publish(file, log, source="feed", replace=True)
        assert publish(file, log, source="feed", replace=True).events == 0
        assert table(log) == table(file)
        fixtures = sum(len(history.fixtures) for history in stream.load(log))
        assert fixtures == sum(row.endswith(",") for row in rows)


@settings(max_examples=20)
@given(st.randoms(use_true_random=False), st.integers(0, 199), st.integers(0, 198))
def test_edits_to_a_long_undated_file_send_only_themselves(random, removed, mended):
    pairs = [f"{'ABC'[n % 3]},{'DE'[random.random() < 0.5]}" for n in range(200)]
    rows = [f"{pair},{n % 7},{n % 11}" for n, pair in enumerate(pairs)]
    with stream.open_log(":memory:") as log:
        publish(csv(*rows, header=HEADER[5:]), log, source="club")
        del rows[removed]
        rows[mended] += "99"
        file = csv(*rows, header=HEADER[5:])
        assert publish(file, log, source="club", replace=True).events == 2
        assert table(log) == table(file)


def test_a_name_like_one_in_the_log_is_pointed_out_until_it_has_an_alias(tmp_path):
    log, warnings = tmp_path / "ladder.db", []
    stream.publish(csv("2026-10-01,Ann Lee,Bob,3,1", "2026-10-08,Ann Lee,Cy,3,1"), log)
    november = csv("2026-11-05,ann lee,Bob,3,1")
    stream.publish(november, log, warn=warnings.append)
    stream.alias("ann lee", "Ann Lee", log)
    stream.publish(november, log, warn=warnings.append)
    [warning] = warnings
    assert warning.endswith("ratings alias 'ann lee' 'Ann Lee'")


@pytest.mark.parametrize("ids", [False, True])
def test_among_unchanged_rows_of_two_pools_each_edit_is_found(log, ids):
    def file(rows):
        lines = [f"{f'm{n},' * ids}{pool},{row}" for pool in "pq" for n, row in enumerate(rows)]
        return csv(*lines, header=f"{'match_id,' * ids}pool,{HEADER}")

    publish(file(ROWS), log)
    edited = file([*ROWS, "2024-05-18,B,A,1,1"]).replace(
        b"q,2024-05-11,A,C,1", b"q,2024-05-11,A,C,7"
    )
    assert counts(publish(edited, log)) == {"new": 2, "corrected": 1, "unchanged": 7}
    assert counts(publish(edited, log)) == {"unchanged": 10}
    assert table(log) == table(edited)


def test_naming_a_source_in_order_to_replace_voids_the_rows_that_had_gone(log):
    other = Document("cup.csv", csv("2024-06-01,X,Y,1,0"))
    publish(other, log)
    publish(Document("sheet.csv", csv(*ROWS)), log)
    fewer = Document("sheet.csv", csv(*ROWS[1:]))
    assert publish(fewer, log, source="sheet").unlisted == 1
    assert publish(fewer, log, source="sheet", replace=True).voided == 1
    assert table(log) == table([fewer, other])
