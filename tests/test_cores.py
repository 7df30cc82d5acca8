"""Thread counts follow the container's CPU limit."""

import math
import os

import pytest

from stream import cores

V1 = "5:memory:/pod\n4:cpu,cpuacct:/pod/app\n3:cpuset:/\n"
V1_PERIODS = {f"cpu/{group}cpu.cfs_period_us": "100000\n" for group in ("", "pod/app/")}


@pytest.mark.parametrize(
    ("memberships", "files", "limit"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, 1.5),
        ("0::/\n", {"cpu.max": "max 100000\n"}, math.inf),
        ("0::/pod/app\n", {"pod/app/cpu.max": "max 100000", "pod/cpu.max": "50000 25000"}, 2),
        ("0::/pod/app\n", {"pod/app/cpu.max": "50000 100000", "cpu.max": "400000 100000"}, 0.5),
        ("0::/pod:with:colons\n", {"pod:with:colons/cpu.max": "300000 100000"}, 3),
        (V1, V1_PERIODS | {"cpu/pod/app/cpu.cfs_quota_us": "200000\n"}, 2),
        (V1, V1_PERIODS | {"cpu/pod/app/cpu.cfs_quota_us": "-1\n"}, math.inf),
        # Docker mounts the container's own group at the top, and still names it by the host's path.
        (V1, V1_PERIODS | {"cpu/cpu.cfs_quota_us": "400000\n"}, 4),
        ("3:cpuset:/\n", {"cpu.max": "100000 100000"}, math.inf),
        (None, {}, math.inf),
    ],
)
def test_the_limit_is_the_least_quota_of_the_group_and_those_above(
    tmp_path, memberships, files, limit
):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | ({"proc/self/cgroup": memberships} if memberships else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cores.cpu_limit(tmp_path) == limit


@pytest.mark.parametrize(("quota", "threads"), [(0.25, "1"), (2.5, "3"), (math.inf, "64")])
def test_libraries_get_the_quota_rounded_up_unless_the_user_chose(monkeypatch, quota, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "environ", {"OMP_NUM_THREADS": "7"})
    monkeypatch.setattr(cores, "cpu_limit", lambda: quota)
    monkeypatch.setattr(cores, "usable_cores", cores.usable_cores.__wrapped__)
    cores.limit_library_threads()
    assert os.environ == {
        "POLARS_MAX_THREADS": threads,
        "NUMBA_NUM_THREADS": threads,
        "OMP_NUM_THREADS": "7",
    }
