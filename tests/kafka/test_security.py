"""TLS, SASL, client certificates and ACLs, against a broker of our own."""

import os
import subprocess

import pytest
from confluent_kafka import admin

from stream import RatingsError, open_log
from tests.faults.topics import admin_of, done
from tests.support.events import encoded, result
from tests.support.logs import settle
from tests.support.processes import PATIENCE_S, Broker, Worker, free_ports, ratings, wait_until

pytestmark = pytest.mark.kafka
PASSWORD = "a-made-up-password"
SCRAMS = ("SCRAM-SHA-256", "SCRAM-SHA-512")
CERTIFICATE = {"CERT_FILE": "client.pem", "KEY_FILE": "client.key", "KEY_PASSWORD": PASSWORD}
# Each user is known to one mechanism alone, so signing in shows which was used.
WAYS_IN = {
    "PLAIN": {"USERNAME": "feed", "PASSWORD": PASSWORD},
    **{name: {"SASL_MECHANISM": name, "USERNAME": name, "PASSWORD": PASSWORD} for name in SCRAMS},
    "certificate": CERTIFICATE,
}


@pytest.fixture(scope="module")
def keys(java, tmp_path_factory):
    """A folder of self-signed certificates and their keys. The client's key is encrypted."""
    folder = tmp_path_factory.mktemp("secured")
    for name in ("broker", "client", "stranger"):
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
            f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1 -out {name}.pem "
            f"-keyout {name}.key {f'-passout pass:{PASSWORD}' if name == 'client' else '-nodes'}"
        )
        subprocess.run(command.split(), cwd=folder, check=True)
    return folder


def variables(keys, settings):
    return {
        f"RATINGS_KAFKA_{name}": str(keys / value) if value and name.endswith("_FILE") else value
        for name, value in ({"CA_FILE": "broker.pem"} | settings).items()
    }


@pytest.fixture(scope="module")
def addresses(keys):
    """Of the listener that takes each way in."""
    port, names = free_ports(4), ("PLAINTEXT", "CONTROLLER", "SASL_SSL", "SSL")
    store = keys / "store.pem"
    store.write_text((keys / "broker.key").read_text() + (keys / "broker.pem").read_text())
    jaas, modules = "listener.name.sasl_ssl.{}.sasl.jaas.config", "org.apache.kafka.common.security"
    properties = {
        "listeners": ",".join(f"{name}://127.0.0.1:{port + n}" for n, name in enumerate(names)),
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,"
        "SASL_SSL:SASL_SSL,SSL:SSL",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": store,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": keys / "client.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": ",".join(["PLAIN", *SCRAMS]),
        jaas.format("plain"): f"{modules}.plain.PlainLoginModule required "
        f'user_feed="{PASSWORD}" user_limited="{PASSWORD}";',
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": ";".join(f"User:{n}" for n in ("ANONYMOUS", "feed", "CN=client", *SCRAMS)),
        **{jaas.format(n.lower()): f"{modules}.scram.ScramLoginModule required;" for n in SCRAMS},
    }
    found = {way: f"kafka://127.0.0.1:{port + 2 + (way == 'certificate')}" for way in WAYS_IN}
    with Broker(keys, properties=properties, port=port) as broker:
        client = admin.AdminClient({"bootstrap.servers": broker.servers})
        for name in SCRAMS:
            hashing = admin.ScramCredentialInfo(admin.ScramMechanism[name.replace("-", "_")], 4096)
            user = admin.UserScramCredentialUpsertion(name, hashing, PASSWORD.encode(), b"salt")
            client.alter_user_scram_credentials([user], request_timeout=120)[name].result()
        del client
        # The listener hears of users a little later, and in order.
        env = os.environ | variables(keys, WAYS_IN[name])
        wait_until(lambda: not ratings("status", "--log", found[name], env=env).returncode, name)
        yield found | {"administrator": broker.address}


def test_a_worker_rates_over_tls_and_sasl_and_logs_no_secret(
    keys, addresses, prefix, tmp_path, monkeypatch
):
    address = addresses["PLAIN"]
    for name, value in (variables(keys, WAYS_IN["PLAIN"]) | {"RATINGS_DEBUG": "1"}).items():
        monkeypatch.setenv(name, value)
    with open_log(address, prefix) as log, Worker("rate", address, prefix, tmp_path) as worker:
        log.append(encoded([result("m", "A", "B")]), ["default"])
        settle(log)
        assert {row.team: row.ratings["elo"] for row in log.table()} == {"A": 1510, "B": 1490}
    assert "Authenticated" in worker.output.read_text()
    assert PASSWORD not in worker.output.read_text()


def test_each_missing_permission_is_named_and_the_listed_ones_are_enough(
    keys, addresses, prefix, tmp_path, monkeypatch
):
    address, client = addresses["PLAIN"], admin_of(addresses["administrator"])
    limited = WAYS_IN["PLAIN"] | {"USERNAME": "limited"}
    for name, value in (variables(keys, limited) | {"RATINGS_REPLICAS": "1"}).items():
        monkeypatch.setenv(name, value)

    def allow(resource, operation):
        rule = resource, prefix, "PREFIXED", "User:limited", "*", operation, "ALLOW"
        done(client.create_acls([admin.AclBinding(*rule)]))

    def refusal():
        try:
            with open_log(address, prefix) as log:
                log.check()
                log.append(encoded([result("m", "A", "B")]), ["default"])
        except RatingsError as error:
            return str(error)
        return "none"

    for resource, operation, named in [
        ("TOPIC", "DESCRIBE", f"Describe on the topic {prefix}"),
        ("TOPIC", "CREATE", f"Create on the topic {prefix}"),
        ("TOPIC", "DESCRIBE_CONFIGS", f"DescribeConfigs on the topic {prefix}"),
        ("TOPIC", "WRITE", f"Write on the topic {prefix}"),
        ("TOPIC", "READ", f"Read on the topic {prefix}"),
        ("TRANSACTIONAL_ID", "WRITE", f"Write on the transactional id {prefix}"),
    ]:
        wait_until(lambda named=named: f"denies this user {named}" in refusal(), named)
        allow(resource, operation)
    wait_until(lambda: refusal() == "none", "the permissions")

    with Worker("rate", address, prefix, tmp_path) as worker:
        assert worker.process.wait(PATIENCE_S) == 1
        assert f"Read on the group {prefix}rate" in worker.output.read_text()
    allow("GROUP", "READ")
    with open_log(address, prefix) as log, Worker("rate", address, prefix, tmp_path):
        settle(log)
        assert {row.team for row in log.table()} == {"A", "B"}


@pytest.mark.parametrize("way", [*SCRAMS, "certificate"])
def test_scram_and_a_client_certificate_write_and_read_and_log_no_secret(
    way, keys, addresses, prefix, monkeypatch, caplog
):
    caplog.set_level("DEBUG", "aiokafka")
    for name, value in variables(keys, WAYS_IN[way]).items():
        monkeypatch.setenv(name, value)
    records = encoded([result("m", "A", "B")])
    with open_log(addresses[way], prefix) as log:
        log.append(records, ["default"])
        assert [bytes(record) for read in log.inputs({}) for record in read.records] == records
    assert caplog.text and PASSWORD not in caplog.text


@pytest.mark.parametrize(
    ("way", "change"),
    [
        *((way, {"PASSWORD": PASSWORD + "-wrong"}) for way in ("PLAIN", *SCRAMS)),
        ("PLAIN", {"CA_FILE": ""}),
        ("certificate", {"CERT_FILE": "stranger.pem", "KEY_FILE": "stranger.key"}),
        ("certificate", {"CERT_FILE": "", "KEY_FILE": ""}),
    ],
)
def test_a_wrong_credential_or_an_untrusted_broker_is_one_line_with_no_secret(
    way, change, keys, addresses
):
    env = os.environ | variables(keys, WAYS_IN[way] | change)
    failed = ratings("status", "--log", addresses[way], env=env)
    assert failed.returncode == 1
    assert [addresses[way] in line for line in failed.stderr.splitlines()] == [True]
    assert PASSWORD not in failed.stdout + failed.stderr


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"KEY_PASSWORD": ""}, "encrypted. Set RATINGS_KAFKA_KEY_PASSWORD"),
        ({"KEY_PASSWORD": PASSWORD + "-wrong"}, "RATINGS_KAFKA_KEY_PASSWORD"),
        ({"KEY_PASSWORD": PASSWORD * 100}, "RATINGS_KAFKA_KEY_PASSWORD"),
        ({"KEY_FILE": "stranger.key"}, "_KEY_FILE: .*mismatch"),
        ({"KEY_FILE": "missing.key"}, "_KEY_FILE: .*No such file"),
        ({"CA_FILE": "missing.pem"}, "_CA_FILE: No such file"),
        ({"CA_FILE": "", "CERT_FILE": ""}, "needs its certificate"),
    ],
)
def test_an_unusable_key_or_certificate_is_named_with_no_prompt_and_no_secret(
    change, named, keys, addresses, monkeypatch
):
    for name, value in variables(keys, CERTIFICATE | change).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(RatingsError, match=named) as refusal:
        open_log(addresses["certificate"])
    assert PASSWORD not in str(refusal.value) and "\n" not in str(refusal.value)


def test_a_password_in_the_address_is_refused_without_being_repeated():
    with pytest.raises(RatingsError, match="RATINGS_KAFKA_PASSWORD") as refusal:
        open_log(f"kafka://feed:{PASSWORD}@127.0.0.1:1")
    assert PASSWORD not in str(refusal.value)
