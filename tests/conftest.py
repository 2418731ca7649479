import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.support.fixtures"]

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of measured sites and sample traces, whose licences keep them out of the repository."""
    if not (SHARED / "sites").is_dir():
        pytest.skip("the measured sites are not in ../shared")
    return SHARED


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("MOTEMAP_SKIP_NOTHING"):
        report.outcome = "failed"
    return report
