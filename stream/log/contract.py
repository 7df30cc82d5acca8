"""What the SQLite log and the Kafka log both do."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

from stream.accel.compiled import Array
from stream.errors import LogUnavailableError
from stream.events.outputs import TableRow

Positions: TypeAlias = Mapping[int, int]
"""The next offset to read in each partition. One that is missing is read from its start."""
Cursor: TypeAlias = Mapping[tuple[str, int], int]
"""The same for output topics, by topic and partition."""


class Inputs(NamedTuple):
    """Consecutive records of one partition of the results topic."""

    partition: int
    offsets: Array
    records: Sequence[bytes]
    next_offset: int
    recorded_at: Array | None = None
    """When the log took each record, in microseconds. `times.EARLIEST` where that is unknown."""


class Output(NamedTuple):
    """A stored output event. To resume after it, set its cursor entry to `position + 1`."""

    topic: str
    partition: int
    position: int
    key: bytes
    value: bytes


class Log(ABC):
    """Safe to call from several threads. Topics are named without their prefix.

    A method that cannot reach the log raises LogUnavailableError within 15 seconds.
    """

    partitions: int
    identity: str | None = None
    """Tells this log from any other at the same address. None until format 2 has written to it."""

    @property
    def is_lasting(self) -> bool:
        """Whether another process could open this log, and know it for the same."""
        return self.identity is not None

    @abstractmethod
    def home_of(self, pool: str) -> int:
        """The partition that holds a pool's inputs and outputs."""

    @abstractmethod
    def append(self, records: Sequence[bytes], pools: Sequence[str]) -> dict[int, int]:
        """Store all the records durably, or none. `pools` has the pool of each.

        Returns the offset of the last record in each partition written.
        """

    @abstractmethod
    def inputs(self, start: Positions, *, wait: bool = True) -> Iterator[Inputs]:
        """Everything from `start` that was appended before this call.

        Without `wait`, it stops short of what another writer's open transaction holds up.
        """

    @abstractmethod
    def inputs_within(self, starts: Positions, ends: Positions) -> Iterator[Inputs]:
        """Those of the partitions in `ends`, which must have been reached."""

    @abstractmethod
    def outputs(
        self, topics: Sequence[str], cursor: Cursor, wait_s: float = 0.0
    ) -> tuple[list[Output], Cursor]:
        """Some of the outputs after a cursor, in order, and the cursor after them.

        Waits up to `wait_s` for the first. The list is empty only when there are no more yet.
        """

    @abstractmethod
    def end_of_outputs(self, topics: Sequence[str], *, pending: bool = False) -> Cursor:
        """The cursor after everything published so far, or with `pending`, being published."""

    @abstractmethod
    def table(self) -> list[TableRow]:
        """The published table."""

    @abstractmethod
    def table_reader(self, pool: str) -> Callable[[], list[TableRow]]:
        """What gives one pool's published rows as they then are, without reading every pool's."""

    @abstractmethod
    def checkpoints(self) -> Positions:
        """The inputs before these positions have had their outputs published."""

    @abstractmethod
    def end_of_inputs(self) -> Positions: ...

    @abstractmethod
    def close(self) -> None: ...

    def check(self) -> None:  # noqa: B027
        """Raise RatingsError, naming the remedy, if the log has lost history or is set to."""

    def check_inputs(self) -> None:
        """As `check`, but for only the faults that would leave a backup short of some inputs."""
        self.check()

    def homes_as_rated(self) -> Callable[[str], int]:
        """`home_of` as it was for the inputs before the checkpoints."""
        return self.home_of

    def records_of(self, pools: Sequence[str]) -> Iterator[Sequence[bytes]]:
        """Every input in the partitions that hold some pools."""
        if homes := set(map(self.home_of, pools)):
            others = {p: end for p, end in self.end_of_inputs().items() if p not in homes}
            yield from (read.records for read in self.inputs(others) if read.partition in homes)

    def wait_for_checkpoints(self, positions: Positions, timeout_s: float = 10.0) -> None:
        """Return once the inputs before these positions have been rated."""
        deadline = time.monotonic() + timeout_s
        while True:
            reached = self.checkpoints()
            behind = [p for p, position in positions.items() if reached.get(p, 0) < position]
            if not behind:
                return
            if time.monotonic() > deadline:
                raise LogUnavailableError(
                    f"No rating worker reached offset {positions[behind[0]] - 1} of partition "
                    f"{behind[0]} within {timeout_s:g} s. Start one with `ratings worker rate`."
                )
            time.sleep(0.05)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
