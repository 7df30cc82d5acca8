import pytest

from tests.faults.topics import admin_of


@pytest.fixture
def admin(kafka):
    return admin_of(kafka)
