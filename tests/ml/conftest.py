"""Fixtures that several jobs' tests share."""

import pytest

from tests.support.airway import create_airway_workspace


@pytest.fixture(scope="session")
def airway_workspace(tmp_path_factory):
    """A built workspace that all modules share. Copy it before changing it."""
    return create_airway_workspace(tmp_path_factory.mktemp("airway"))
