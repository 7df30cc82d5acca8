"""What some tests need of the machine."""

import os
import shutil

import pytest


def skip_outside_ci(reason):
    """CI must have everything, so there the test fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(*names):
    """The path of the first of these that is installed."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or skip_outside_ci(f"{names[0]} is not on the PATH")
