import warnings

import numpy as np

import stream


def test_a_record_that_starts_with_anothers_fields_compiles_without_a_warning():
    @stream.inline
    def rating_of(team):
        return team.rating

    @stream.inline
    def gap(short, long):
        return rating_of(short[0]) - rating_of(long[0])

    short = np.array([(5.0,)], [("rating", "f8")])
    long = np.array([(3.0, 1.0)], [("rating", "f8"), ("uncertainty", "f8")])
    with warnings.catch_warnings(action="error"):
        assert gap(short, long) == 2
