from hypothesis import given, settings
from hypothesis import strategies as st

from stream.codec.batch import read_batch
from stream.ledger.dry_run import DryRun
from tests.support import events
from tests.support.events import Run, encoded

teams, ids = st.sampled_from("ABCD"), st.sampled_from("123")
common = {"pool": st.sampled_from("pq"), "revision": st.integers(0, 1)}
reported = {
    "source": st.sampled_from([None, "x", "y"]),
    "if_version": st.sampled_from([None, None, 1]),
    **common,
}
labelled = {"competition": st.sampled_from([None, "Cup", "League"]), **reported}
any_event = st.one_of(
    st.builds(events.result, ids, teams, teams, st.integers(0, 1), **labelled),
    st.builds(events.fixture, ids, teams, teams, **labelled),
    st.builds(events.void, ids, **reported),
    st.builds(events.alias, teams, teams, **common),
    st.builds(events.settings, st.sampled_from([{"elo": {}}, {"elo": {"k": 9}}]), **common),
)


@settings(max_examples=150)
@given(st.lists(any_event, max_size=16), st.lists(any_event, min_size=1, max_size=6))
def test_clashes_are_exactly_what_the_ledger_then_rejects(earlier, posted):
    ledger, batch = Run(earlier).ledger, read_batch(encoded(posted))
    assert DryRun(ledger, batch).rejections == ledger.absorb(batch)


def test_looking_for_clashes_leaves_the_ledger_as_it_was():
    run = Run([events.result("1", "A", "B")])
    DryRun(run.ledger, read_batch(encoded([events.result("2", "C", "D", pool="new")])))
    assert (run.ledger.store.pool_list, list(run.ledger.store.teams)) == (["default"], ["A", "B"])


def test_a_score_that_comes_after_its_result_is_not_counted_as_a_void():
    posted = [events.result("1", "A", "B"), events.result("1", "A", "B", type="live")]
    assert +DryRun(Run().ledger, read_batch(encoded(posted))).effects() == {"new": 1}
