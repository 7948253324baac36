"""The cache of compiled kernels, for an installation that cannot be written to."""

import shutil
import subprocess
import sys

import pytest

from tests.support.commands import ENV, ROOT

PROGRAM = """
from bwe.runtime.simd import create_aligned_zeros
create_aligned_zeros(2, 16)
print(sum(create_aligned_zeros.stats.cache_hits.values()))
"""


@pytest.fixture
def run_program(tmp_path):
    """Returns how many kernels came from the cache, and the warnings."""
    package = tmp_path / "site/bwe"
    shutil.copytree(ROOT / "bwe", package, ignore=shutil.ignore_patterns("__pycache__", "models"))
    (package / "runtime/__pycache__").touch()  # unlike permissions, this stops root too

    def run_in_subprocess(**variables):
        command, environment = [sys.executable, "-c", PROGRAM], ENV | {"XDG_CACHE_HOME": ""} | variables
        process = subprocess.run(
            command, cwd=package.parent, env=environment, capture_output=True, text=True, check=True
        )
        assert [path.name for path in package.parent.iterdir()] == ["bwe"]
        return int(process.stdout), process.stderr

    return run_in_subprocess


def test_kernel_is_compiled_once_and_again_when_its_source_changes(run_program, tmp_path):
    user_directory = str(tmp_path / "user")
    assert [run_program(HOME=user_directory), run_program(HOME=user_directory)] == [(0, ""), (1, "")]
    assert list((tmp_path / "user/.cache/bwe").rglob("*.nbc"))
    with (tmp_path / "site/bwe/runtime/simd.py").open("a") as file:
        file.write("# edited\n")
    assert run_program(HOME=user_directory) == (0, "")


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_damaged_cache_file_is_replaced(run_program, tmp_path, pattern):
    run_program(HOME=str(tmp_path))
    for path in (tmp_path / ".cache").rglob(pattern):
        path.write_bytes(path.read_bytes()[:40])
    assert [run_program(HOME=str(tmp_path)) for _ in range(2)] == [(0, ""), (1, "")]


def test_kernel_is_recompiled_when_an_imported_constant_or_kernel_changes(tmp_path):
    header = "from bwe.runtime.jit import compile_kernel\n"
    outer = "from constants import OFFSET\nfrom inner import get_base\n"
    outer += "@compile_kernel\ndef add_offset(): return OFFSET + get_base()"
    (tmp_path / "outer.py").write_text(header + outer)
    environment = ENV | {"XDG_CACHE_HOME": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    for offset, base in ((1, 10), (2, 10), (2, 20)):
        (tmp_path / "constants.py").write_text(f"OFFSET = {offset}")
        (tmp_path / "inner.py").write_text(f"{header}@compile_kernel\ndef get_base(): return {base}")
        command = [sys.executable, "-c", "import outer; print(outer.add_offset())"]
        assert int(subprocess.check_output(command, cwd=tmp_path, env=environment)) == offset + base


def test_kernel_runs_without_a_writable_cache_directory(run_program):
    hits, warning = run_program(HOME="/dev/null", XDG_CACHE_HOME="/dev/null/cache")
    assert (hits, warning.count("XDG_CACHE_HOME")) == (0, 1)
