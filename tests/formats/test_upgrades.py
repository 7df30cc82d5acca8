from types import SimpleNamespace

import pytest

from tests.faults.upgrades import upgrade_from_0_1


@pytest.mark.kafka
def test_workers_of_0_1_give_way_one_at_a_time_and_nothing_is_lost_or_doubled(
    kafka, prefix, tmp_path
):
    broker = SimpleNamespace(address=kafka, servers=kafka.removeprefix("kafka://"))
    upgrade_from_0_1(broker, prefix, tmp_path)
