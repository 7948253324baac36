"""Signals stop the whole process tree with the usual status, and leave nothing half-written."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager

import psutil
import pytest

from bwe.audio import channels
from tests.support.commands import ENV, write_files, write_noise

TIMEOUT_SECONDS = 60


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def start_command(*arguments, interrupt_handler=signal.SIG_DFL, **options):
    def set_handlers():
        signal.signal(signal.SIGINT, interrupt_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    command = ["bwe", *map(str, arguments)]
    with subprocess.Popen(command, env=ENV, stderr=subprocess.PIPE, preexec_fn=set_handlers, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def write_blocked_data_dir(directory):
    """A data directory whose audio arrives once the file `release` exists; `started` appears before that."""
    wait_loop = f"touch {directory}/started; until [ -e {directory}/release ]; do sleep 0.05; done"
    entry = f"({wait_loop}; cat {write_noise(directory / 'a.wav')}) | cat |"
    return write_files(directory, utt2spk="u s\n", wav_scp=f"u {entry}\n")


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_stops_descendants_and_removes_partial_output(tmp_path, signal_number):
    data = write_blocked_data_dir(tmp_path / "data")
    with start_command("narrowband", data, tmp_path / "deep/out") as process:
        wait_until((data / "started").exists)
        descendants = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal_number)
        assert process.wait(TIMEOUT_SECONDS) == -signal_number
        assert process.stderr.read() == b""
    survivors = [child for child in descendants if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
    assert len(descendants) >= 3 and survivors == []
    assert not (tmp_path / "deep").exists()


def test_ignored_signal_remains_ignored(tmp_path):
    data = write_blocked_data_dir(tmp_path / "data")
    with start_command("narrowband", data, tmp_path / "out", interrupt_handler=signal.SIG_IGN) as process:
        wait_until((data / "started").exists)
        process.send_signal(signal.SIGINT)
        (data / "release").touch()
        assert process.wait(TIMEOUT_SECONDS) == 0


def test_next_run_removes_what_sigkill_left_of_a_single_file(run_command, tmp_path):
    input_path, output_path = write_noise(tmp_path / "in.wav", 900, 8000), tmp_path / "out/wide.flac"
    with start_command("extend", input_path, output_path):
        wait_until(lambda: list(tmp_path.glob("out/.partial*/wide.flac")))
    assert list(tmp_path.glob("out/.partial*"))
    run_command("extend", "--method", "nbi", write_noise(input_path, 1, 8000), output_path)
    assert os.listdir(tmp_path / "out") == ["wide.flac"]


def test_concurrent_runs_share_a_directory_but_not_a_file(run_command, tmp_path):
    data, lexicon = write_blocked_data_dir(tmp_path / "data"), write_files(tmp_path, lexicon="A AH\n") / "lexicon"
    text = write_files(tmp_path, text="u A\n") / "text"
    with start_command("analyze", "--save", tmp_path / "results/voice.tsv", data) as process:
        wait_until((data / "started").exists)
        try:
            run_command("train-lm", lexicon, tmp_path / "results/lm.arpa", text)
            assert "another run" in run_command(
                "analyze", "--save", tmp_path / "results/voice.tsv", data / "a.wav", status=1
            )
        finally:
            (data / "release").touch()
        assert process.wait(TIMEOUT_SECONDS) == 0


@pytest.mark.parametrize("arguments", [["--help"], ["list-extenders"], ["--version"]])
def test_closed_pipe_ends_the_command_silently(arguments):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with open(write_descriptor) as pipe, start_command(*arguments, stdout=pipe) as process:
        assert process.stderr.read() == b""
        assert process.wait(TIMEOUT_SECONDS) == -signal.SIGPIPE


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_full_standard_output_is_a_one_line_error(tmp_path):
    data = write_files(tmp_path, utt2spk="u s\n", spk2utt="s u\n")
    arguments = ("validate-data-dir", "--no-wav", "--no-text", "--no-feats", data)
    with open("/dev/full", "w") as full_device, start_command(*arguments, stdout=full_device) as process:
        assert process.stderr.read() == b"bwe validate-data-dir: standard output: No space left on device\n"
        assert process.wait(TIMEOUT_SECONDS) == 1


def test_memory_error_names_the_recording(run_command, tmp_path, monkeypatch):
    monkeypatch.setattr(channels, "resample_audio", lambda *_: bytearray(1 << 60))
    message = run_command("narrowband", write_noise(tmp_path / "in/lecture.wav").parent, tmp_path / "out", status=1)
    assert "out of memory on" in message and "lecture.wav" in message
    assert not (tmp_path / "out").exists()


def test_exit_handlers_run(tmp_path):
    marker = tmp_path / "released"
    source = f"import atexit, os\natexit.register(os.mkdir, {str(marker)!r})\ndef main() -> None: pass\n"
    script = tmp_path / "script.py"
    script.write_text(source)
    with start_command("run", script) as process:
        assert process.wait(TIMEOUT_SECONDS) == 0
    assert marker.exists()
