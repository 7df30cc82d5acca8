"""Which inputs make a job's answer out of date."""

from tests.support.events import alias, fixture, result, void


def test_every_input_but_a_live_score_changes_the_history(api):
    live = fixture("2", "A", "B") | {"type": "live", "home_score": 1, "away_score": 0}
    events = [result("1", "A", "B"), live, alias("A", "C"), live | {"minute": 80}, void("1")]
    seen = []
    for event in events:
        api.send_events(event)
        [pool] = api.read("pools")
        seen.append((pool["changed_at"], pool["history_changed_at"]))
    assert seen == [(0, 0), (1, 0), (2, 2), (3, 2), (4, 4)]
