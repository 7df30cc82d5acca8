import numpy as np
import pytest

from stream.errors import LogUnavailableError
from stream.log.contract import Inputs
from stream.workers import folding
from tests.support.events import encoded, result


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(folding, "_WORTH_A_THREAD", 4)
    monkeypatch.setattr(folding, "_MOST_WAITING", 10)


def reads(count):
    for first in range(0, 3 * count, 3):
        records = encoded(result(number, "A", "B") for number in range(first, first + 3))
        yield Inputs(first % 2, np.arange(first, first + 3), records, first + 3)


def test_each_partition_is_absorbed_whole_and_in_order():
    offsets, ends = {0: [], 1: []}, {}

    def absorb(batch, end):
        assert batch.texts.take(batch.entries["match_id"]).strings() == [*map(str, batch.offsets)]
        offsets[batch.partition] += batch.offsets.tolist()
        ends[batch.partition] = end

    folding.fold([*reads(40), Inputs(1, np.arange(0), [], 200)], absorb)
    assert offsets == {p: [n for n in range(120) if n // 3 % 2 == p] for p in (0, 1)}
    assert ends == {0: 117, 1: 200}


def test_a_failure_to_absorb_is_not_hidden_by_a_failure_to_read():
    def cut_off():
        yield from reads(2)
        raise LogUnavailableError("gone")

    with pytest.raises(ZeroDivisionError):
        folding.fold(cut_off(), lambda *_: 1 / 0)
