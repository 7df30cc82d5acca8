from itertools import permutations

import numpy as np
import pytest

import stream
from stream import RatingsError
from tests.support.publishing import HEADER, csv, listed, table, warnings_of


def dates(*cells, **reading):
    return [row[0] for row in listed(csv(*(f'"{cell}",A,B,1,0' for cell in cells)), **reading)]


@pytest.mark.parametrize(
    "cell",
    [
        *("1999-12-18", "1999/12/18", "1999.12.18", "19991218", "36512", "945475200"),
        *("18/12/1999", "12/18/1999", "18.12.99", "18-Dec-99", "Sat 18/12/1999", "1999年12月18日"),
        *("18th December 1999", "Dec 18, 1999", "Sat Dec 18 1999", "1999-12-18 00:00:00"),
    ],
)
def test_the_usual_ways_to_write_a_date(cell):
    assert dates(cell) == ["1999-12-18"]


@pytest.mark.parametrize(
    "cell",
    [
        *("1999-12-18T15:30:00Z", "1999-12-18T15:30", "1999-12-18 17:30:00+02:00"),
        *("12/18/1999 3:30 PM", "18.12.1999 15:30", "Sat Dec 18 15:30:00 1999", "945531000000"),
        "Sat, 18 Dec 1999 10:30:00 -0500",
    ],
)
def test_the_usual_ways_to_write_a_time(cell):
    assert dates(cell) == ["1999-12-18T15:30:00Z"]


def test_dates_in_several_columns():
    file = csv("1999,12,18,3:30 pm,A,B", header="year,month,day,time,winner,loser")
    assert listed(file)[0][0] == "1999-12-18T15:30:00Z"


def test_one_date_settles_the_order_for_all():
    assert dates("1-12-24", "13-12-24", "5-1-25") == ["2024-12-01", "2024-12-13", "2025-01-05"]
    assert dates("1/12/2024", "1/13/2024") == ["2024-01-12", "2024-01-13"]
    assert dates("30/07/66", "18/12/99", "03/01/00") == ["1966-07-30", "1999-12-18", "2000-01-03"]


@pytest.mark.parametrize("cells", [("01/02/2024", "02/01/2024"), ("23-12-28", "24-01-14")])
def test_dates_whose_order_is_in_doubt_are_refused(cells):
    with pytest.raises(RatingsError, match=r"order of the matches depends.*date_order"):
        dates(*cells)


def test_the_date_order_can_be_given():
    assert dates("01/02/03", date_order="mdy") == ["2003-01-02"]
    assert dates("01/02/03", date_order="ymd") == ["2001-02-03"]


def test_a_harmless_doubt_is_a_warning_but_is_never_published():
    file = csv("01/02/2024,A,B,1,0", "02/02/2024,A,B,1,0")
    assert "read day first" in warnings_of(file)
    with pytest.raises(RatingsError, match="date_order"):
        stream.publish(file, ":memory:")


def test_dates_under_an_unknown_name_get_a_warning():
    assert '"played_at": "Tag"' in warnings_of(csv("2024-05-04,A,B", header="Tag,winner,loser"))


ROWS = ["2024-05-03,A,C,1,0", "2024-05-04,A,B,2,1", "2024-05-04,A,B,1,2", "2024-05-05,B,C,0,3"]


def test_a_newest_first_file_is_read_from_the_bottom():
    assert listed(csv(*ROWS[::-1])) == listed(csv(*ROWS))


def test_a_late_row_at_the_end_reverses_nothing():
    assert listed(csv(*ROWS[1:3], ROWS[0])) == listed(csv(*ROWS[:3]))


def test_files_that_overlap_count_each_match_once_in_any_order():
    for files in permutations([csv(*ROWS[:2]), csv(*ROWS[1:]), csv(*ROWS[:3])]):
        assert table(files) == table(csv(*ROWS))


def test_files_that_disagree_are_refused_with_both_places():
    with pytest.raises(RatingsError, match=r"line 2: .* A 5-0 C here, but A 1-0 C at .* line 2"):
        stream.load([csv(*ROWS), csv("2024-05-03,A,C,5,0", "2024-05-09,A,C,5,0")])


def test_a_result_in_one_file_replaces_its_fixture_in_another():
    [history] = stream.load([csv("2024-05-03,A,C,,", "2024-06-01,A,C,,"), csv(*ROWS)])
    assert (len(history.matches), history.fixture_ids) == (4, ["2024-06-01/A/C"])


@pytest.mark.parametrize("name", ["match_id", "id"])
@pytest.mark.parametrize(("ids", "count"), [("11", 1), ("12", 2), ("aa", 1), ("ab", 2)])
def test_ids_say_whether_equal_rows_are_one_match(name, ids, count):
    assert len(listed(csv(*(f"{i},{ROWS[0]}" for i in ids), header=f"{name},{HEADER}"))) == count


def test_row_numbers_that_start_again_are_not_ids():
    assert len(listed([csv(f"1,{row}", header=f"id,{HEADER}") for row in ROWS[::3]])) == 2


def test_the_highest_revision_of_a_row_counts():
    rows = [f"m,{revision},2024-05-04,A,B,{revision},0" for revision in (1, 2, 0)]
    assert listed(csv(*rows, header=f"match_id,revision,{HEADER}"))[0][3] == 2


def test_ids_made_on_demand_are_those_that_publish_sends():
    rows = [*(f"2023-{month:02}-13,a/b,{'L' * 256},1,0" for month in range(1, 13)), *ROWS * 9]
    with stream.open_log(":memory:") as log:
        stream.publish(csv(*rows), log)
        [logged], [read] = stream.load(log), stream.load(csv(*rows))
    for at in range(len(rows)):
        indices = np.array([at])
        assert read.match_ids(indices) == logged.match_ids(indices)


def test_a_short_second_file_takes_its_date_order_from_the_first():
    october, november = csv("10/15/2026,A,B,1,0"), csv("11/05/2026,A,B,0,1")
    assert [row[0] for row in listed([november, october])] == ["2026-10-15", "2026-11-05"]
    assert "read month first, as in" in warnings_of([november, october])


@pytest.mark.parametrize("others", [["2026-10-15"], ["10/06/2026"], ["10/15/2026", "15/09/2026"]])
def test_dates_are_not_guessed_where_that_could_move_them_past_another_file(others):
    with pytest.raises(RatingsError, match="date_order"):
        listed([csv(f"{day},A,B,1,0") for day in ("11/05/2026", *others)])


@pytest.mark.parametrize("dated", [True, False])
def test_the_changes_have_the_ids_that_publishing_gives(tmp_path, dated):
    pairs = ["A,B", "a/b,B", "A,B", f"{'L' * 250},B", "B,A", "A,B", f"{'L' * 250},B"]
    rows = [f"2024-05-0{4 + at // 6}," * dated + f"{pair},1,0" for at, pair in enumerate(pairs)]
    file = csv(*rows, header=HEADER if dated else HEADER.removeprefix("date,"))
    stream.publish(file, tmp_path / "log.db", source="s")
    ids = stream.rating_changes(file, model="elo", source="s")["match_id"].to_list()
    with stream.open_log(str(tmp_path / "log.db")) as log:
        assert stream.rating_changes(log, model="elo")["match_id"].to_list() == ids
    assert ids[5] == ("2024-05-04" if dated else "s") + "/A/B/3"


def test_rematches_are_numbered_all_through_a_long_file():
    file = csv(*["A,B", "A,C"] * 40_000, header="winner,loser")
    ids = stream.rating_changes(file, model="elo", source="s")["match_id"]
    assert ids.n_unique() == 80_000
    assert ids[[0, 2, -1]].to_list() == ["s/A/B", "s/A/B/2", "s/A/C/40000"]
