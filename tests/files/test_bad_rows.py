import json

import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import stream
from stream import RatingsError
from stream.codec.batch import read_batch
from tests.support.publishing import HEADER, csv, listed, table, warnings_of

GOOD = "2024-05-04,A,B,1,0"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2024-05-05,A,A,1,0", '"A" cannot play itself'),
        ("2024-05-05,A, ,1,0", "away is empty"),
        ("2024-05-05,,,1,0", "home is empty"),
        ("2024-05-05,A,B,-1,0", 'home_score is "-1", not a whole number'),
        ("2024-05-05,A,B,1.5,0", 'home_score is "1.5"'),
        ("2024-05-05,A,B,1.000,0", 'home_score is "1.000"'),
        ("2024-05-05,A,B,0,100001", 'away_score is "100001"'),
        ("2024-05-05,A,B,2:1,", '"score": "home_score"'),
        ("2024-05-05,A,B,1,", "one score but not the other"),
        ("2024-05-05,A,B,1,0,away", "contradicts"),
        ("2024-02-30,A,B,1,0", 'date is "2024-02-30", not a date'),
        ("1 Jan 0001 00:00+05:00,A,B,1,0", "not a date"),
        (",A,B,1,0", 'date is "", not a date'),
        ("2024-05-05,A,B,1,0,home,Ltd", "more cells than the header"),
    ],
)
def test_a_bad_row_is_an_error_with_its_line(row, reason):
    file = csv(GOOD, "", row, header=f"Results\n{HEADER},outcome")
    with pytest.raises(RatingsError, match=f"upload line 5: .*{reason}"):
        stream.load(file)
    assert table(file, skip_invalid=True) == table(csv(GOOD))
    assert reason in warnings_of(file, skip_invalid=True)


def test_line_numbers_allow_for_cells_of_several_lines():
    file = csv(f'{GOOD},"one\ntwo"', "2024-05-05,A,A,1,0,", header=f"{HEADER},note")
    with pytest.raises(RatingsError, match="line 4"):
        stream.load(file)


def test_a_misspelt_winner_is_refused_even_beside_a_score():
    with pytest.raises(RatingsError, match='line 3: winner is "Z"'):
        stream.load(csv(f"{GOOD},A", f"{GOOD},Z", header=f"{HEADER},winner"))


def test_a_file_with_no_header_is_refused():
    with pytest.raises(RatingsError, match="cannot tell which columns"):
        stream.load(GOOD.encode())


def test_a_quote_that_never_closes_swallows_nothing():
    with pytest.raises(RatingsError, match="line 2: a quotation mark"):
        stream.load(csv(f'{GOOD},"oops', GOOD, GOOD, header=f"{HEADER},note"))


def test_many_bad_rows_are_counted_but_not_all_listed():
    with pytest.raises(RatingsError, match=r"and 80 more\.\nMend the 100 bad rows"):
        stream.load(csv(*["2024-05-05,A,A,1,0"] * 100, *[GOOD] * 3000))


def test_totals_and_repeated_headers_are_not_matches():
    file = csv(GOOD, HEADER, "Round 2", "2024-05-05,A,B,P,P", "Total,,,1,0")
    assert listed(file) == listed(csv(GOOD))


def test_a_bad_event_is_an_error_with_its_line():
    with pytest.raises(RatingsError, match="line 3: The event is not valid"):
        stream.load(b'{"type":"void","match_id":"m"}\n\n{"type":"result"}\n')


_names = st.sampled_from(["A", " A ", "B", "é", "e\u0301", "", " ", "a\tb", "N" * 256, "N" * 257])
_scores = st.sampled_from([None, 0, 1, 2.0, 1.5, -1, 100_000, 100_001])
_fields = {
    "played_at": st.sampled_from(["2024-05-04", "2024-05-04T10:00:00.5+02:00", "2024-13-01"]),
    "home": _names,
    "away": st.just("B") | _names,
    "home_score": st.just(1) | _scores,
    "away_score": st.just(1) | _scores,
}
_optional = {
    "outcome": st.sampled_from(["home", "draw", "away", "who knows"]),
    "weight": st.sampled_from([0.0, 0.5, 1000.0, 1000.5, -1.0]),
    "competition": _names,
    "revision": st.sampled_from([0, 3, -1]),
}


@settings(max_examples=250)
@given(st.fixed_dictionaries(_fields, optional=_optional))
def test_a_row_is_refused_exactly_when_its_event_would_be(row):
    played = any(row.get(name) is not None for name in ("home_score", "away_score", "outcome"))
    event = json.dumps(row | {"type": "result" if played else "fixture", "match_id": "m"}).encode()
    frame = pl.DataFrame([row])
    assume(played or "weight" not in row)  # A fixture's event may hold anything there.
    assume(row["home"].strip() or row["away"].strip())  # Or it may be a total, which is skipped.
    if read_batch([event]).refused:
        with pytest.raises(RatingsError):
            table(frame)
    else:
        assert table(frame) == table(event)


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*',;"\n\r\t {}[]:-é\0', "A", "B", "1", "2024-05-04", GOOD])))
def test_no_text_gives_a_traceback(pieces):
    for start in ("", f"{HEADER}\n", "winner,loser\n", '{"home":"A","away":', '[White "A"]\n'):
        try:
            histories = stream.load((start + "".join(pieces)).encode(), warn=lambda _: None)
        except RatingsError as error:
            assert "upload" in str(error)
        else:
            assert all(all(history.teams) for history in histories)
