"""Real brokers and real workers, as child processes on loopback."""

import random
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).parents[2]
RATINGS = [sys.executable, "-m", "stream"]
PATIENCE_S = 180
"""For what must come in the end. It only stops a hang, so it allows for a busy, cold machine."""


def free_ports(count=1):
    """The first of some consecutive free ports, below those that the system gives to clients."""
    while True:
        first = random.SystemRandom().randrange(10_000, 32_000)
        try:
            for port in range(first, first + count):
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", port))
            return first
        except OSError:
            continue


def wait_until(condition, what="the condition", timeout_s=PATIENCE_S):
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def ratings(*arguments, **options):
    """Run the command to its end."""
    command = [*RATINGS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


class Broker:
    def __init__(self, folder, brokers=1, properties=None, port=None):
        port = port or free_ports(2 * brokers)
        self.brokers = brokers
        self._options = ["--dir", str(folder), "--port", str(port), "--brokers", str(brokers)]
        self._options += [f"--set={name}={value}" for name, value in (properties or {}).items()]
        self.servers = ",".join(f"127.0.0.1:{port + 2 * node}" for node in range(brokers))
        self.address = f"kafka://{self.servers}"

    def _run(self, *arguments, node=None):
        only = [] if node is None else ["--node", str(node)]
        command = [sys.executable, ROOT / "deploy/local-kafka", *arguments, *self._options, *only]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def start(self, node=None):
        self._run("start", node=node)

    def kill(self, node=None):
        self._run("stop", "--kill", node=node)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


class Worker:
    """`ratings worker KIND`. Its log is in the file `output`."""

    def __init__(self, kind, address, prefix, folder, command=RATINGS, env=None):
        self.port = free_ports()
        self.output = Path(folder) / f"{kind}-{self.port}.log"
        options = ["--log", address, "--prefix", prefix, "--metrics-port", str(self.port)]
        with self.output.open("w") as output:
            self.process = subprocess.Popen(
                [*command, "worker", kind, *options], stdout=output, stderr=output, env=env
            )

    def get(self, path):
        """The status and the body; 0 while nothing listens."""
        address = f"http://127.0.0.1:{self.port}{path}"
        try:
            with urllib.request.urlopen(address, timeout=PATIENCE_S) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()
        except OSError:
            return 0, ""

    def wait_until_ready(self):
        wait_until(lambda: not self.alive or self.get("/ready")[0] == 200, "a worker")
        assert self.alive, self.output.read_text()
        return self

    @property
    def alive(self):
        return self.process.poll() is None

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE_S)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.stop(signal.SIGKILL)
        if failure:
            print(self.output.read_text())
