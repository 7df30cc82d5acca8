import uuid
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support.processes import Broker, Worker
from tests.support.requirements import program, skip_outside_ci

# The first example of a test may wait for numba to compile.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws on the constants of whichever modules are loaded, which depends on the order
# of the tests. Without them, a seed always gives the same examples.
providers.is_local_module_file = lambda _: False

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def _snapshots_apart(tmp_path_factory):
    """Neither a test nor a process that it starts may write into the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RATINGS_SNAPSHOTS", str(tmp_path_factory.mktemp("snapshots")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that holds real results in `data` and samples in `inputs`."""
    if not all((SHARED / folder).is_dir() for folder in ("data", "inputs")):
        skip_outside_ci("the real data sets are not beside this checkout")
    return SHARED


@pytest.fixture(scope="session")
def java():
    """Skips a test that needs Kafka where it cannot run, but never in CI."""
    program("java"), program("mvn")
    with pytest.MonkeyPatch.context() as patch:
        # These brokers do little, and Java's optimising compiler would double their CPU time.
        patch.setenv("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")
        yield


@pytest.fixture(scope="session")
def kafka(java, tmp_path_factory):
    """The address of a real broker that tests share. Each test has its own `prefix`."""
    with Broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker.address


@pytest.fixture
def prefix():
    return f"test-{uuid.uuid4().hex[:8]}."


@pytest.fixture(params=["sqlite", pytest.param("kafka", marks=pytest.mark.kafka)])
def any_address(request, tmp_path):
    """Of an empty log of each kind, with no worker."""
    is_kafka = request.param == "kafka"
    return request.getfixturevalue("kafka") if is_kafka else str(tmp_path / "ratings.db")


@pytest.fixture
def any_log(any_address, tmp_path, prefix):
    """An empty log of each kind: its `address` and `prefix`. On Kafka a rating worker runs."""
    with ExitStack() as stack:
        if any_address.startswith("kafka://"):
            stack.enter_context(Worker("rate", any_address, prefix, tmp_path)).wait_until_ready()
        yield SimpleNamespace(address=any_address, prefix=prefix)
