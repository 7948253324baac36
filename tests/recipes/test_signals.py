"""A signal stops a recipe together with its running step."""

import fcntl
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.support.commands import ENV, ROOT, write_files, write_noise_data_dir


@contextmanager
def start_blocked_recipe(directory, *wrapper):
    """Yields the process once stage 1 is waiting for a wav.scp command that takes a minute."""
    for name in ("train", "dev", "test"):
        write_noise_data_dir(directory / name, names=["a-1"])
    write_files(directory / "train", wav_scp="a-1 touch started; sleep 60 |\n")
    write_files(directory, lexicon="ONE W AH N\n")
    options = ["--train", "train", "--dev", "dev", "--test", "test"]
    options += ["--lexicon", "lexicon", "--work", "work", "--methods", "fold"]
    with subprocess.Popen(
        [*wrapper, ROOT / "recipes/custom/run.sh", *options],
        cwd=directory,
        env=ENV,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
    ) as process:
        try:
            while not (directory / "started").exists():
                assert process.poll() is None
                time.sleep(0.05)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT], ids=lambda value: value.name)
def test_signal_to_the_shell_alone_ends_the_step_and_frees_the_lock(tmp_path, signal_number):
    with start_blocked_recipe(tmp_path) as process:
        descendants = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal_number)
        assert process.wait(timeout=20) == -signal_number
        assert not psutil.wait_procs(descendants, timeout=10)[1]
        with (tmp_path / "work/.lock").open() as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_ctrl_c_ends_an_enclosing_loop(tmp_path):
    with start_blocked_recipe(
        tmp_path, "bash", "-c", 'for n in 1 2; do "$@"; touch continued; done', "loop"
    ) as process:
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(timeout=20) == -signal.SIGINT
    assert not (tmp_path / "continued").exists()
