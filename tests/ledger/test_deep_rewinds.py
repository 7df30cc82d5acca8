"""Only recent results keep what they overwrote, and no answer may depend on how many do."""

import numpy as np
import pytest

from stream.analysis.forecast.predict import predict, states_of
from stream.events.times import DAY
from stream.ledger.ratings import undo_slots
from stream.ledger.standings import standings_of
from tests.support.events import Run, result, void

TEAMS = "ABCDEFGH"


def batches(seed):
    """Two pools' results, mostly on time, with late ones, corrections and voids."""
    random = np.random.default_rng(seed)
    for number in range(40):
        events = []
        for pool in ("north", "south"):
            home, away = random.choice(list(TEAMS), 2, replace=False).tolist()
            luck, scores = random.random(), random.poisson(1.4, 2).tolist()
            match_id = f"m{random.integers(number + 1) if luck < 0.3 else number:02}"
            day = 1 + (int(random.integers(number + 1)) if luck < 0.5 else number) // 2
            common = {"pool": pool, "revision": number}
            is_void = luck < 0.1 and number > 5
            events.append(
                void(match_id, **common)
                if is_void
                else result(match_id, home, away, *scores, day, **common)
            )
        yield events


@pytest.mark.parametrize("kept", [1, 5])
def test_the_ledger_publishes_and_answers_the_same_however_few_are_kept(kept, monkeypatch):
    whole = Run(*batches(kept))
    monkeypatch.setattr(undo_slots, "FEWEST_KEPT", kept)
    run = Run(*batches(kept))
    assert run.published == whole.published and run.reasons() == []

    view = run.view("north")
    history = view.history()
    assert view.forecasting()[1].groups.tolist() == history.groups.tolist()
    assert predict(*view.forecasting(), "A", "B") == predict(states_of(history), history, "A", "B")
    for until in range(19723 * DAY, 19745 * DAY, DAY):
        assert view.standings(until) == standings_of(history.until(until))
