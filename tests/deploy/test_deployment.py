"""No container is built here: the files are checked, and their commands run as local processes."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
import yaml

from stream import open_log
from stream.workers import metrics
from tests.support.commands import invoke
from tests.support.events import result
from tests.support.logs import settle
from tests.support.processes import (
    PATIENCE_S,
    RATINGS,
    ROOT,
    Broker,
    free_ports,
    wait_until,
)
from tests.support.requirements import program

TOKEN = "a-made-up-token-for-tests"


def output_of(tool, *arguments):
    env = os.environ | {"RATINGS_TOKEN": TOKEN}
    return subprocess.check_output([program(tool), *arguments], cwd=ROOT, env=env, text=True)


@pytest.fixture
def services():
    return json.loads(output_of("docker-compose", "config", "--format", "json"))["services"]


def test_compose_publishes_on_loopback_only_and_checks_every_service(services):
    assert {port["host_ip"] for s in services.values() for port in s.get("ports", [])} == {
        "127.0.0.1"
    }
    assert all(service["healthcheck"]["test"] for service in services.values())
    assert (
        services["kafka"]["volumes"][0]["target"]
        == services["kafka"]["environment"]["KAFKA_LOG_DIRS"]
    )


@pytest.mark.kafka
def test_the_commands_and_environment_of_the_compose_file_run_the_product(java, services, tmp_path):
    first = free_ports(7)
    kafka_ports = {"9092": first, "9093": first + 1, "19092": first + 2}

    def on_this_machine(text, http_port=None):
        text = re.sub(r"\b(kafka|0\.0\.0\.0)\b(?!://)", "127.0.0.1", text)
        return re.sub(r"\d{4,5}", lambda n: str((kafka_ports | {"8000": http_port})[n[0]]), text)

    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): on_this_machine(value)
        for name, value in services.pop("kafka")["environment"].items()
        if name != "KAFKA_LOG_DIRS"
    }
    with Broker(tmp_path, properties=properties, port=first) as broker, ExitStack() as stack:
        ports, running = iter(range(first + 3, first + 7)), []
        for name, service in services.items():
            for _ in range(service.get("deploy", {}).get("replicas", 1)):
                port = next(ports)
                env = {k: on_this_machine(v, port) for k, v in service["environment"].items()}
                process = subprocess.Popen([*RATINGS, *service["command"]], env=os.environ | env)
                stack.callback(process.kill)
                check = [on_this_machine(word, port) for word in service["healthcheck"]["test"][2:]]
                running.append((name, port, process, [sys.executable, *check]))
        assert sorted(name for name, *_ in running) == ["rate", "rate", "server", "value"]
        for name, port, _, check in running:
            wait_until(lambda port=port: is_ready(port), name, 300)
            wait_until(lambda check=check: subprocess.run(check).returncode == 0, name)

        api = next(f"http://127.0.0.1:{port}/api" for name, port, *_ in running if name == "server")
        post = {"url": f"{api}/events", "json": result("m", "A", "B"), "timeout": PATIENCE_S}
        assert httpx.post(**post).status_code == 401
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        assert httpx.post(**post, headers=bearer).is_success
        table = httpx.get(f"{api}/table?pool=default", headers=bearer, timeout=PATIENCE_S).json()
        assert table["rows"][0]["rating"] == 1510
        with open_log(broker.address) as log:
            settle(log)
            assert {row.team: row.ratings["elo"] for row in log.table()} == {"A": 1510, "B": 1490}
        (tmp_path / "game.json").write_text('{"airport": {"A": 2, "B": 4}}')
        valued = invoke(
            "value", "--game", tmp_path / "game.json", "--log", broker.address, "--format", "json"
        )
        assert sorted(value["value"] for value in json.loads(valued.stdout)["values"]) == [1, 3]

        for _, _, process, _ in running:
            process.terminate()
        assert all(process.wait(PATIENCE_S) in (0, -15) for _, _, process, _ in running)


def is_ready(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/ready").is_success
    except httpx.TransportError:
        return False


def test_every_pod_has_probes_limits_and_its_settings():
    objects = list(yaml.safe_load_all(output_of("kubectl", "kustomize", "deploy/kubernetes")))
    (settings,) = (item["metadata"]["name"] for item in objects if item["kind"] == "ConfigMap")
    pods = [item["spec"]["template"]["spec"] for item in objects if item["kind"] == "Deployment"]
    assert sorted(pod["containers"][0]["args"][-1] for pod in pods) == ["rate", "serve", "value"]
    for pod in pods:
        (container,) = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"] and pod["terminationGracePeriodSeconds"]
        assert {"readinessProbe", "livenessProbe", "startupProbe"} <= container.keys()
        assert container["resources"]["limits"].keys() == {"cpu", "memory"}
        assert container["envFrom"][0]["configMapRef"]["name"] == settings


def test_the_alerts_use_only_metrics_that_exist():
    rules = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"][0]["rules"]
    used = {name for rule in rules for name in re.findall(r"ratings_\w+", rule["expr"])}
    assert used and used <= set(re.findall(r"ratings_\w+", metrics.exposition().decode()))


def test_each_alert_fires_on_its_fault_and_not_on_a_healthy_or_idle_system():
    assert "SUCCESS" in output_of("promtool", "test", "rules", "deploy/alerts.test.yml")
    rules = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"][0]["rules"]
    cases = yaml.safe_load((ROOT / "deploy/alerts.test.yml").read_text())["tests"]
    checks = [check for case in cases for check in case.get("alert_rule_test", [])]
    fired = {check["alertname"] for check in checks if check.get("exp_alerts")}
    assert fired == {rule["alert"] for rule in rules}
