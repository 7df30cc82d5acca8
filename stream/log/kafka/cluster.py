"""Where a cluster is, how to sign in to it, and what our topics there are called."""

import asyncio
import os
import re
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any, TypeAlias

import aiokafka
from aiokafka import errors
from aiokafka.partitioner import murmur2

from stream.errors import LogUnavailableError, RatingsError, UnknownNameError

TopicPartition: TypeAlias = tuple[str, int]
"""The topic is named without its prefix."""
Offsets: TypeAlias = Mapping[TopicPartition, int]

PATIENCE_S = 10.0
_SERVER = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+)(:\d{1,5})?")
_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
# For each kind of refusal: the resource, and every operation that we use on it.
_PERMISSIONS = {
    errors.TopicAuthorizationFailedError: ("topic", "Create, DescribeConfigs, Read and Write"),
    errors.GroupAuthorizationFailedError: ("group", "Read"),
    errors.TransactionalIdAuthorizationFailed: ("transactional id", "Write"),
}


@lru_cache(maxsize=65_536)  # Bounded, as any reader can name a pool.
def home_partition(key: bytes, partitions: int) -> int:
    """Where Java's and aiokafka's default partitioners put a key."""
    return int(murmur2(key) & 0x7FFFFFFF) % partitions


class Cluster:
    def __init__(self, address: str, prefix: str) -> None:
        if "@" in address:
            raise RatingsError(
                "Credentials do not go in the address. "
                "Set RATINGS_KAFKA_USERNAME and RATINGS_KAFKA_PASSWORD."
            )
        servers = address.removeprefix("kafka://").rstrip("/").split(",")
        if not all(_SERVER.fullmatch(server) for server in servers):
            raise RatingsError(f'"{address}" is not of the form kafka://HOST:PORT[,HOST:PORT…].')
        if not re.fullmatch(r"[a-zA-Z0-9._-]{0,200}", prefix):
            raise RatingsError(
                f'The prefix "{prefix}" cannot start a topic name. Use letters, digits and . _ -'
            )
        self.address, self.prefix = address, prefix
        self._options = {"bootstrap_servers": servers, "client_id": "ratings", **_security()}

    def name(self, short_name: str) -> str:
        """Of a topic, a group or a transactional producer."""
        return self.prefix + short_name

    def qualified(self, partition: TopicPartition) -> aiokafka.TopicPartition:
        return aiokafka.TopicPartition(self.name(partition[0]), partition[1])

    def client_options(self) -> dict[str, Any]:
        """For any aiokafka client. They may hold a password: never log them."""
        return self._options | {"request_timeout_ms": int(PATIENCE_S * 1000)}

    @asynccontextmanager
    async def within(
        self, timeout_s: float = PATIENCE_S, *, needs: str = "Read"
    ) -> AsyncIterator[None]:
        """Bound a step, as aiokafka retries some for ever, and name the cluster if it fails.

        `needs` is the operation that an ACL must allow for the step.
        """
        try:
            async with asyncio.timeout(timeout_s):
                yield
        except TimeoutError as error:
            raise LogUnavailableError(
                f"Kafka at {self.address} did not answer within {timeout_s:g} s."
            ) from error
        except (errors.KafkaError, OSError) as error:
            self._raise_if_denied(error, needs)
            reason = " ".join(str(error).split())[:200].rstrip(".")
            if "Unable to bootstrap" in reason:
                secured = self._options["security_protocol"] != "PLAINTEXT"
                reason = "no broker accepted the connection"
                reason += "; check the address, certificates and credentials" if secured else ""
            raise LogUnavailableError(f"Cannot use Kafka at {self.address}: {reason}.") from error

    def _raise_if_denied(self, error: BaseException | None, needs: str) -> None:
        """Waiting would not mend a missing permission, so it is not LogUnavailableError."""
        lacking = f"Kafka at {self.address} denies this user {needs} on the"
        while error:
            if isinstance(error, errors.ClusterAuthorizationFailedError):
                raise RatingsError(f"{lacking} cluster.") from error
            if type(error) in _PERMISSIONS:
                kind, operations = _PERMISSIONS[type(error)]
                named = error.args[0] if error.args else ""
                named = ", ".join(sorted(named)) if isinstance(named, set) else named
                raise RatingsError(
                    f"{lacking} {kind} {named}. Allow {operations} on every {kind} that starts "
                    f'with "{self.prefix}".'
                ) from error
            error = error.__cause__


def _setting(name: str) -> str | None:
    return os.environ.get(f"RATINGS_KAFKA_{name}") or None


def _security() -> dict[str, Any]:
    username, password = _setting("USERNAME"), _setting("PASSWORD")
    has_files = any(map(_setting, ("CA_FILE", "CERT_FILE", "KEY_FILE")))
    # A password is sent in the clear only when that is asked for by name.
    implied = "SASL_SSL" if username else "SSL" if has_files else "PLAINTEXT"
    protocol = (_setting("SECURITY_PROTOCOL") or implied).upper()
    if protocol not in _PROTOCOLS:
        raise UnknownNameError("RATINGS_KAFKA_SECURITY_PROTOCOL", protocol, _PROTOCOLS)
    options: dict[str, Any] = {"security_protocol": protocol}
    if protocol.endswith("SSL"):
        options["ssl_context"] = _tls_context()
    if protocol.startswith("SASL"):
        mechanism = (_setting("SASL_MECHANISM") or "PLAIN").upper()
        if mechanism not in _MECHANISMS:
            raise UnknownNameError("RATINGS_KAFKA_SASL_MECHANISM", mechanism, _MECHANISMS)
        if not (username and password):
            raise RatingsError("SASL needs RATINGS_KAFKA_USERNAME and RATINGS_KAFKA_PASSWORD.")
        options |= {
            "sasl_mechanism": mechanism,
            "sasl_plain_username": username,
            "sasl_plain_password": password,
        }
    return options


def _tls_context() -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=_setting("CA_FILE"))
    except OSError as error:
        raise RatingsError(f"Cannot load RATINGS_KAFKA_CA_FILE: {error.strerror}.") from None
    if certificate := _setting("CERT_FILE"):
        try:
            context.load_cert_chain(certificate, _setting("KEY_FILE"), _key_password)
        except (OSError, ValueError) as error:
            raise RatingsError(
                f"Cannot load RATINGS_KAFKA_CERT_FILE and _KEY_FILE: {error}. They must be a PEM "
                "certificate and its key, and RATINGS_KAFKA_KEY_PASSWORD must open the key."
            ) from None
    elif _setting("KEY_FILE"):
        raise RatingsError(
            "RATINGS_KAFKA_KEY_FILE needs its certificate in RATINGS_KAFKA_CERT_FILE."
        )
    return context


def _key_password() -> str:
    """Called only for an encrypted key. Given no password, OpenSSL would wait at a prompt."""
    if password := _setting("KEY_PASSWORD"):
        return password
    raise RatingsError("The client certificate's key is encrypted. Set RATINGS_KAFKA_KEY_PASSWORD.")
