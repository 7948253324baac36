import os
from pathlib import Path

import pytest
from hypothesis import settings

from bwe.cli.main import run
from tests.support.commands import ROOT, run_script

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_directory():
    """The directory of real speech and reference outputs, which is not part of the project."""
    directory = Path(os.environ.get("BWE_SHARED", ROOT.parent / "shared")).resolve()
    if not (directory / "reference").is_dir():
        pytest.skip(f"no reference data in {directory}; set BWE_SHARED")
    return directory


@pytest.fixture
def run_command(capsys):
    """Run a command in this process; returns its output, and checks its exit status."""

    def run_and_check(*arguments, status=0):
        actual_status = run([str(word) for word in arguments])
        captured = capsys.readouterr()
        assert actual_status == status, captured.err
        return captured.err if status else captured.out + captured.err

    return run_and_check


@pytest.fixture(scope="session")
def demo_work_directory(tmp_path_factory):
    """A work directory, with a space in its path, after the demo's stages up to the recognisers. Do not change it.

    BWE_TEST_WORK names a directory to keep it in between runs.
    """
    work_directory = Path(os.environ.get("BWE_TEST_WORK") or tmp_path_factory.mktemp("demo")) / "my work"
    run_script("recipes/demo/run.sh", "--work", work_directory, "--stop-stage", 5)
    return work_directory
