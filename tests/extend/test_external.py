"""cmd:, dir: and py: extenders, and the validation of their output."""

import re
import sys

import numpy as np
import pytest
import soundfile

from bwe.audio.files import read_audio
from bwe.audio.resampling import interpolate_narrowband
from bwe.errors import InputError
from bwe.extend import methods
from bwe.extend.external import validate_output
from tests.support.commands import write_files, write_noise

NARROWBAND = np.random.default_rng(0).normal(0, 0.05, 4000).astype(np.float32)
UPSAMPLED = interpolate_narrowband(NARROWBAND)
PROGRAM_HEADER = "import sys, soundfile, soxr\nx, _ = soundfile.read(sys.argv[1])\n"
PLAIN_MODULE = "import soxr\nclass Plain:\n    def extend(self, x): return soxr.resample(x, 8000, 16000)"


@pytest.mark.parametrize(
    ("output", "sample_rate", "message"),
    [
        (NARROWBAND, 8000, "returned 8000 Hz audio"),
        (UPSAMPLED[:7000], 16000, "returned 7000 samples, expected 8000"),
        (np.roll(UPSAMPLED, 20), 16000, "20 samples late"),
        (np.roll(UPSAMPLED, -7), 16000, "7 samples early"),
        (32768 * UPSAMPLED, 16000, "full scale"),
        (np.full(8000, np.nan), 16000, "NaN"),
        (np.zeros((8000, 2)), 16000, "expected a one-dimensional float array"),
    ],
)
def test_invalid_output_is_rejected_with_the_reason(output, sample_rate, message):
    with pytest.raises(InputError, match=message):
        validate_output(NARROWBAND, output, sample_rate)


def test_missing_last_frame_is_padded():
    assert len(validate_output(NARROWBAND, UPSAMPLED[:-100], 16000)) == 8000


def test_program_directory_object_and_entry_point_give_equal_output(tmp_path, run_command, monkeypatch):
    file_name = "a; touch $(b) &.wav"
    write_noise(tmp_path / "in" / file_name, 0.5, 8000)
    program = PROGRAM_HEADER + "soundfile.write(sys.argv[2], soxr.resample(x, 8000, 16000), 16000)"
    write_files(tmp_path, program=program, **{"plain.py": PLAIN_MODULE})
    write_files(
        tmp_path / "plain-1.dist-info", METADATA="Name: plain\n", entry_points_txt="[bwe.extenders]\np = plain:Plain"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    run_command("extend", "--method", "nbi", "in", "nbi")
    expected, _ = read_audio(tmp_path / "nbi" / file_name)
    for index, spec in enumerate([f"cmd:{sys.executable} program {{in}} {{out}}", "dir:nbi", "py:plain:Plain", "p"]):
        run_command("extend", "--method", spec, "in", index)
        actual, _ = read_audio(tmp_path / str(index) / file_name)
        np.testing.assert_allclose(actual, expected, atol=1e-4)
    assert re.search(r"^p - - py:plain:Plain$", run_command("list-extenders"), re.M)


def test_load_returns_external_extenders_with_the_builtin_interface(tmp_path, monkeypatch):
    write_files(tmp_path, **{"loaded_plain.py": PLAIN_MODULE})
    monkeypatch.syspath_prepend(tmp_path)
    python_extender = methods.load("py:loaded_plain:Plain")
    assert python_extender.channel is None
    np.testing.assert_allclose(python_extender.extend(NARROWBAND), UPSAMPLED, atol=1e-4)

    soundfile.write(tmp_path / "u1.wav", UPSAMPLED, 16000, "FLOAT")
    directory_extender = methods.load(f"dir:{tmp_path}")
    np.testing.assert_array_equal(
        np.concatenate(list(directory_extender.extend_recording(NARROWBAND, "u1"))), UPSAMPLED
    )
    with pytest.raises(InputError, match="needs an utterance id"):
        directory_extender.extend(NARROWBAND)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model_directory": "model"}, "--model is for built-in methods"),
        ({"channel": "gsm"}, "--channel is for built-in methods"),
        ({"overrides": {"contrast": 1.2}}, "cannot change --contrast"),
    ],
)
def test_external_extender_rejects_builtin_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        methods.load("dir:.", **arguments)


def test_program_failure_reports_the_utterance_and_stderr(tmp_path, run_command):
    write_noise(tmp_path / "in/first.wav", 0.5, 8000)
    spec = f"cmd:{sys.executable} -c 'raise SystemExit(\"model not loaded\")' {{in}} {{out}}"
    message = run_command("extend", "--method", spec, tmp_path / "in", tmp_path / "out", status=1)
    assert re.search(r"first: .* status 1.*model not loaded", message, re.S)
    assert not (tmp_path / "out").exists()


def test_program_output_is_never_cached(tmp_path, run_command):
    write_noise(tmp_path / "in/a.wav", 0.5, 8000)
    spec = f"cmd:{sys.executable} {tmp_path / 'program'} {{in}} {{out}}"
    arguments = ("extend", "--method", spec, tmp_path / "in", tmp_path / "out")
    output_path = tmp_path / "out/a.wav"
    levels = []
    for gain in (1, 0.5):
        program = PROGRAM_HEADER + f"soundfile.write(sys.argv[2], {gain} * soxr.resample(x, 1, 2), 16000)"
        write_files(tmp_path, program=program)
        run_command(*arguments)
        levels.append(soundfile.read(output_path)[0].std())
    assert levels[1] / levels[0] == pytest.approx(0.5, abs=0.01)
    modified_ns = output_path.stat().st_mtime_ns
    assert "up to date" not in run_command(*arguments)
    assert output_path.stat().st_mtime_ns == modified_ns


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("custom=cmd:no-such-program {in} {out}", "cannot find the program"),
        ("custom=cmd:true {in}", "needs both"),
        ("custom=py:no_such_module:make", "cannot find the module"),
        ("net=dir:.", "is taken"),
        ("../x=dir:.", "is not a valid name"),
    ],
)
def test_list_extenders_rejects_an_invalid_spec(run_command, option, message):
    assert message in run_command("list-extenders", "--extender", option, status=1)
