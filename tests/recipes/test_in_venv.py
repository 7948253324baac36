"""The choice of interpreter, on a copy of in-venv. Mock interpreters create environments that install nothing."""

import shutil
import subprocess
import sys

import pytest

from tests.support.commands import ROOT

MOCK_INTERPRETER = """#!/bin/sh
case $1:$2 in
  -c:*) exec '{real_path}' -c "import sys; sys.version_info = {version}; sys.executable = '$0'
$2" ;;
  -m:venv) rm -rf "$4" && mkdir -p "$4/bin" && ln -s "$0" "$4/bin/python" && ln -s "$0" "$4/bin/pip" ;;
  --version:) echo '{version}' ;;
esac
"""


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def write_interpreter(path, minor_version):
    return write_program(path, MOCK_INTERPRETER.format(real_path=sys.executable, version=(3, minor_version)))


@pytest.fixture
def get_venv_version(tmp_path):
    """Runs in-venv with a PATH of shims/, bin/ and basic utilities; returns its last line of output."""
    for name in ("in-venv", ".python-version", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "tools").mkdir()
    for name in ("bash", "dirname", "cmp", "cp", "rm", "mkdir", "ln"):
        (tmp_path / "tools" / name).symlink_to(shutil.which(name))
    write_program(tmp_path / "shims/python3.14", "#!/bin/sh\necho 'pyenv: command not found' >&2; exit 127\n")

    def run_in_venv(status=0, **variables):
        environment = {"PATH": ":".join(str(tmp_path / name) for name in ("shims", "bin", "tools"))} | variables
        command = [tmp_path / "in-venv", "python", "--version"]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return (result.stderr if status else result.stdout).strip()

    return run_in_venv


def test_pinned_version_is_preferred_and_a_failing_shim_is_skipped(tmp_path, get_venv_version):
    write_interpreter(tmp_path / "shims/python3", 15)
    write_interpreter(tmp_path / "bin/python3.14", 14)
    assert get_venv_version() == "(3, 14)"
    assert get_venv_version(PYTHON="python3") == "(3, 15)"


def test_old_interpreter_is_refused_and_its_environment_is_rebuilt(tmp_path, get_venv_version):
    old_interpreter = write_interpreter(tmp_path / "shims/python3", 13)
    subprocess.run([old_interpreter, "-m", "venv", "--clear", tmp_path / ".venv"], check=True)
    assert "found no Python 3.14 or later" in get_venv_version(status=1)
    write_interpreter(tmp_path / "bin/python3", 15)
    assert "PYTHON=python3 is not Python 3.14" in get_venv_version(status=1, PYTHON="python3")
    assert get_venv_version() == "(3, 15)"
