from stream import open_log, status
from stream.workers.follower import writer_for
from tests.support.events import contest, encoded, result


def test_status_counts_a_match_once_however_many_play_in_it(tmp_path):
    events = [contest("doubles", "AB", "CD"), contest("race", *"ABC"), result("singles", "A", "B")]
    with open_log(tmp_path / "ratings.db") as log:
        writer_for(log).append(encoded(events), ["default"] * len(events))
        assert [(pool.teams, pool.results) for pool in status(log).pools] == [(4, 3)]
