import os
from pathlib import Path

import pytest
from hypothesis import settings

from warehouse.store.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def find_real_data_directory():
    """Return the directory that `SECTORWISE_TEST_DATA` names, or None if there is none."""
    name = os.environ.get("SECTORWISE_TEST_DATA")
    return Path(name).resolve() if name and Path(name).is_dir() else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Fail any test that skips while the real data is present."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and find_real_data_directory():
        report.outcome = "failed"
        report.longrepr = f"No test may skip when the real data is present: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def real_data():
    """The directory of real files, which cannot be distributed with the project."""
    return find_real_data_directory() or pytest.skip("SECTORWISE_TEST_DATA names no directory")


@pytest.fixture
def workspace(tmp_path):
    """An empty workspace. A build takes seconds, so share built ones within a module."""
    return Workspace(tmp_path / "workspace").create()
