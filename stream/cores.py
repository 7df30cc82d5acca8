"""How many threads to run: as many as the container's CPU limit allows, not as the node has."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

# Each library sizes its pool from one of these, once, as it loads. BLAS builds read the last.
_THREAD_VARIABLES = ("POLARS_MAX_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS")


@cache
def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    cores: int = len(affinity(0)) if affinity else os.cpu_count() or 1
    return math.ceil(min(cores, cpu_limit()))


def limit_library_threads() -> None:
    """For a process of our own, before it imports them. A count that the user set stands."""
    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, str(usable_cores()))


def cpu_limit(root: Path = Path("/")) -> float:
    """The least quota, in cores, of this process's control group and those above it."""
    limit, mount = math.inf, root / "sys/fs/cgroup"
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return limit
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if not controllers:
            top, files = mount, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, files = mount / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            # No limit reads "max" in the second version of control groups, and -1 in the first.
            with suppress(OSError, ValueError):
                text = " ".join((top / folder / file).read_text() for file in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    limit = min(limit, quota / period)
    return limit
