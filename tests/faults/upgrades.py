"""Replacing an earlier release's rating workers under a live feed, as docs/operations.md says.

Each scenario takes a broker, a prefix and a folder. The earlier source comes from git's history.
"""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from stream import open_log, status
from tests.faults.checker import read_topic
from tests.faults.feed import POOLS, LiveFeed
from tests.faults.runs import violations, wait_until_rated
from tests.support.processes import PATIENCE_S, ROOT, Worker, wait_until

COMMITS = {
    "0.1.0": "a782b4b8ea3b262cb652be78c515615f45ea3fb2",
    "0.2.0": "dfd7d8ecb4f656249e4fdf66765d0aa9dc6a6434",
}


def released(version, folder):
    """The `command` and `env` of a Worker of that release."""
    archive, source = Path(folder, f"{version}.tar"), Path(folder, version)
    export = ["git", "archive", "--output", archive, COMMITS[version], "stream"]
    if not shutil.which("git") or subprocess.run(export, cwd=ROOT).returncode:
        pytest.skip(f"this copy has no git history that holds release {version}")
    source.mkdir()
    subprocess.run(["tar", "-xf", archive, "-C", source], check=True)
    # Without -P, the `stream` of the working folder would come first.
    return [sys.executable, "-P", "-m", "stream"], os.environ | {"PYTHONPATH": str(source)}


def replace_workers(release, pools, broker, prefix, folder, see_off):
    """Two old workers give way to two new ones. Returns what the checker then finds wrong.

    `see_off` is given the second old worker once both new ones have joined, and must end it.
    """
    with ExitStack() as stack:

        def join(*version):
            worker = Worker("rate", broker.address, prefix, folder, *version)
            return stack.enter_context(worker).wait_until_ready()

        first, second = join(*release), join(*release)
        with LiveFeed(broker.servers, prefix + "results", seed=1, pools=pools) as feed:
            # Opening the log is itself a step of the upgrade, so another client looks first.
            wait_until(lambda: read_topic(broker.servers, prefix + "changes"), "the first ratings")
            log = stack.enter_context(open_log(broker.address, prefix))
            assert status(log).pools
            wait_until_rated(log, [first, second])

            assert first.stop() == 0
            wait_until_rated(log, [second])
            new = [join()]
            wait_until_rated(log, new)
            new.append(join())
            see_off(second)
            wait_until_rated(log, new)
        wait_until_rated(log, new, forwarded=True)
        assert [worker.stop() for worker in new] == [0, 0]
        return violations(log, feed.sent)


def upgrade_from_0_1(broker, prefix, folder):
    def exits_by_itself(old):
        assert old.process.wait(PATIENCE_S) == 1
        assert "reads up to 1. Upgrade rating-stream" in old.output.read_text()

    # 0.1 knew neither sources nor matches in play.
    pools = [pool for pool in POOLS if not pool.startswith("sourced")]
    release = released("0.1.0", folder)
    found = replace_workers(release, pools, broker, prefix, folder, exits_by_itself)
    # It told of a late result only in a restatement. The table is checked for those results too.
    assert [fault for fault in found if not fault.startswith("never rated: ('untidy")] == []


def upgrade_from_0_2(broker, prefix, folder):
    def carries_on_until_stopped(old):
        assert old.wait_until_ready().stop() == 0

    release = released("0.2.0", folder)
    assert replace_workers(release, POOLS, broker, prefix, folder, carries_on_until_stopped) == []
