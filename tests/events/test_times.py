from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream.events.times import parse_times

DATES = ["%Y-%m-%d", "%Y%m%d", "%G-W%V-%u", "%GW%V%u"]
CLOCKS = ["T%H:%M:%S.%f", " %H:%M:%S", "t%H:%M", "T%H%M%S", "T%H", "_%H:%M:%S,5"]


@given(
    st.datetimes(datetime(1001, 1, 1), datetime(9998, 1, 1)),
    st.sampled_from(DATES),
    st.sampled_from(CLOCKS),
    st.sampled_from(["", "Z", "%z", "+05:30", "-03"]),
)
def test_every_iso_form_reads_as_the_standard_library_reads_it(time, date, clock, zone):
    time = time.replace(tzinfo=timezone(timedelta(hours=-9, minutes=-30)))
    for text in (time.strftime(date), time.strftime(date + clock + zone)):
        theirs = datetime.fromisoformat(text)
        since = theirs.replace(tzinfo=theirs.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
        assert parse_times([text]) == [since // timedelta(microseconds=1)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "2023-02-29",
        "2024-0101",
        "2024-13-01",
        "2021-W53-1",
        "0000-01-01",
        "2024-01-01T",
        "2024-01-01T24:00",
        "2024-01-01T10:60",
        "2024-01-01T10:00Zx",
        "2024-01-01+02:00",
        "2024-01-01\n",
    ],
)
def test_what_is_not_a_time_is_refused(text):
    with pytest.raises(ValueError, match="not a time"):
        parse_times([text])
