from datetime import datetime

import polars as pl
import pytest

import stream
from stream import RatingsError
from tests.support.publishing import HEADER, csv
from tests.support.reading import described


def time_of(cell, clock=None, **reading):
    header, row = (HEADER, "") if clock is None else (f"{HEADER},time", f',"{clock}"')
    return described(csv(f'"{cell}",A,B,1,0{row}', header=header), **reading)[0].split()[0]


@pytest.mark.parametrize(
    "clock",
    [
        *("18:00", "6pm", "6:00p", "18h00", "18.00", "18:00 Uhr", "20:00 MESZ", "19:00 BST"),
        *("2:00 PM ET", "13:00 EST", "20:00 +02:00", "20:00+0200", "23:30 GMT+5:30"),
        *("20:00 Europe/Paris", "14:00 (America/New_York)", "11:00 UTC−7"),
    ],
)
def test_the_usual_ways_to_write_a_clock_and_its_zone(clock):
    assert time_of("2024-07-13", clock) == "2024-07-13T18:00"
    if clock != "18.00":
        assert time_of(f"13 July 2024 {clock}") == "2024-07-13T18:00"


@pytest.mark.parametrize(
    "cell",
    [
        "Sat Jul 13 2024 20:00:00 GMT+0200 (Central European Summer Time)",
        "Sat Jul 13 14:00:00 EDT 2024",
        "2024-07-13T20:00:00+02:00[Europe/Paris]",
        "samedi 13 juillet 2024 18h00",
        "13 de julio de 2024 18:00",
        "Sa, 13. Juli 2024 18:00",
    ],
)
def test_times_as_programs_and_other_languages_write_them(cell):
    assert time_of(cell) == "2024-07-13T18:00"


@pytest.mark.parametrize("clock", ["13:00 CST", "13:00 IST", "13:00 XYZ", "13:00 Mars/Base"])
def test_a_zone_that_is_ambiguous_or_unknown_is_refused(clock):
    with pytest.raises(RatingsError, match=r"line 2: .*time_zone"):
        time_of("2024-01-13", clock)


def test_a_given_zone_places_local_times_and_leaves_dates_and_others_alone():
    chicago = {"time_zone": "America/Chicago"}
    assert time_of("2024-01-13 13:00 CST", **chicago) == "2024-01-13T19:00"
    assert time_of("2024-07-13", "13:00", **chicago) == "2024-07-13T18:00"
    assert time_of("2024-03-10 02:30", **chicago) == "2024-03-10T08:30"
    assert time_of("2024-07-13T13:00Z", **chicago) == "2024-07-13T13:00"
    assert time_of("2024-07-13", **chicago) == "2024-07-13"
    with pytest.raises(RatingsError, match="does not name one time zone"):
        time_of("2024-07-13", time_zone="IST")


@pytest.mark.parametrize(
    ("cells", "timed"),
    [
        (["2024-05-04", "2024-05-05T00:00:00Z"], [False, True]),
        (["2024-05-04 00:00:00", "2024-05-05 00:00:00"], [False, False]),
        (["2024-05-04 00:00", "2024-05-05 09:00", "2024-05-06 09:00"], [True] * 3),
        ([datetime(2024, 5, 4), datetime(2024, 5, 5, 9)], [False, True]),
    ],
)
def test_midnight_is_a_time_only_where_times_are_given(cells, timed):
    frame = pl.DataFrame({"date": cells}).with_columns(winner=pl.lit("A"), loser=pl.lit("B"))
    assert stream.load(frame)[0].matches["timed"].tolist() == timed
