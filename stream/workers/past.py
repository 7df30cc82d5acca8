"""A ledger of what a log had recorded by some time."""

from stream.codec.batch import Batch
from stream.log.contract import Log
from stream.workers.folding import fold
from stream.workers.follower import Follower


class PastFollower(Follower):
    """It reflects only some of the inputs, so it neither starts from a snapshot nor leaves one."""

    def __init__(self, log: Log, known_before: int) -> None:
        super().__init__(log)
        self.known_before = known_before

    def _absorb_log(self, wait: bool = False) -> None:
        fold(self._unread(wait), self._absorb)
        self._is_whole = True

    def _absorb(self, batch: Batch, next_offset: int) -> None:
        super()._absorb(batch.only(batch.recorded_at < self.known_before), next_offset)

    def _is_settled(self) -> bool:
        return False


def caught_up(log: Log, known_before: int | None) -> Follower:
    follower = Follower(log) if known_before is None else PastFollower(log, known_before)
    follower.catch_up()
    return follower
