"""Real servers on loopback: in a thread for speed, or as a process that can be killed."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx

from stream.web.guard import Access
from stream.web.server import Server, address_of, bind
from stream.workers.follower import writer_for
from tests.support.processes import PATIENCE_S, wait_until


class Client(httpx.Client):
    def __init__(self, address):
        super().__init__(base_url=address, timeout=PATIENCE_S, trust_env=False, verify=False)
        self.address = address

    def send_events(self, *events):
        return self.post("/api/events", json=events).raise_for_status().json()

    def read(self, path, **query):
        reply = self.get(f"/api/{path}", params=query)
        assert reply.is_success, reply.text
        return reply.json()

    def ratings(self, model="elo", **query):
        rows = self.read("table", model=model, **query)["rows"]
        return {row["team"]: row["rating"] for row in rows}

    @contextmanager
    def listening(self, last_id=None, **query):
        """Gives a function that returns the next few (id, event) pairs."""
        headers = {"Last-Event-ID": last_id} if last_id else {}
        with self.stream("GET", "/api/stream", params=query, headers=headers) as reply:
            messages = _messages(reply.raise_for_status())

            def take(count):
                return [next(messages) for _ in range(count)]

            take.greeting = next(messages)[0]
            yield take

    def finished(self, job):
        wait_until(
            lambda: self.read(f"jobs/{job['id']}")["state"] not in ("waiting", "running"), "a job"
        )
        return self.read(f"jobs/{job['id']}")


def _messages(reply):
    fields = {}
    for line in reply.iter_lines():
        if line:
            fields.update([line.split(": ", 1)])
        else:
            if "data" in fields or "retry" in fields:
                yield fields["id"], json.loads(fields.get("data", "null"))
            fields = {}


@contextmanager
def serving(log, port=0, **access):
    access, started = Access(**access), threading.Event()
    with bind("127.0.0.1", port, access) as bound, Client(address_of(bound)) as client:
        client.server = server = Server(writer_for(log), access, started.set)
        thread = threading.Thread(target=server.run, args=([bound],), daemon=True)
        thread.start()
        wait_until(lambda: started.is_set() or not thread.is_alive())
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving_process(*arguments, port=0):
    command = [sys.executable, "-m", "stream", "serve", "--port", str(port), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with Client(process.stdout.readline().split()[-1]) as client:
                client.process = process
                yield client
        finally:
            process.terminate()
