"""What cannot be fingerprinted runs again, and no output of an earlier run stays beside a new one."""

import shutil
import subprocess
import sys

import pytest
import soundfile

from bwe.data.tables import read_table
from tests.support.commands import ENV, ROOT, write_files, write_noise, write_noise_data_dir

EXTENDER = """import soxr
class Extender:
    def extend(self, samples):
        return float(open("gain").read()) * soxr.resample(samples, 8000, 16000)
"""


def test_command_that_finds_its_audio_by_itself_runs_again(run_command, tmp_path):
    write_files(tmp_path, fetch=f"cat {tmp_path}/store/$1.wav")
    data = write_files(tmp_path / "data", utt2spk="u s\n", wav_scp=f"u sh {tmp_path}/fetch take1 |\n")
    for seconds, frame_count in ((0.5, "48"), (0.8, "78")):
        write_noise(tmp_path / "store/take1.wav", seconds)
        run_command("make-mfcc", data)
        assert read_table(data / "utt2num_frames") == {"u": frame_count}


def test_unchanged_output_of_a_command_leaves_later_steps_up_to_date(run_command, tmp_path):
    data = write_files(tmp_path / "data", utt2spk="u s\n", wav_scp=f"u cat {write_noise(tmp_path / 'a.wav')} |\n")
    for is_current in (False, True):
        assert "up to date" not in run_command("narrowband", data, tmp_path / "narrow")
        assert ("up to date" in run_command("make-mfcc", tmp_path / "narrow")) == is_current


def test_python_extender_with_hidden_weights_runs_again(run_command, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, **{"hidden_weights.py": EXTENDER}))
    monkeypatch.syspath_prepend(tmp_path)
    write_noise(tmp_path / "in/a.wav", rate=8000)
    levels = []
    for gain in ("0.8", "0.2"):
        write_files(tmp_path, gain=gain)
        run_command("extend", "--method", "py:hidden_weights:Extender", "in", "out")
        levels.append(soundfile.read("out/a.wav")[0].std())
    assert levels[0] / levels[1] == pytest.approx(4, rel=0.01)


@pytest.mark.parametrize(
    ("module_name", "source"),
    [
        ("exits_on_import", "raise SystemExit"),
        ("exits_in_extend", "class Extender:\n    def extend(self, samples): raise SystemExit(0)"),
    ],
)
def test_python_extender_that_exits_fails_the_command(run_command, tmp_path, monkeypatch, module_name, source):
    monkeypatch.syspath_prepend(write_files(tmp_path, **{f"{module_name}.py": source}))
    arguments = (write_noise(tmp_path / "in/a.wav", rate=8000).parent, tmp_path / "out")
    assert "raised SystemExit" in run_command("extend", "--method", f"py:{module_name}:Extender", *arguments, status=1)


def test_two_results_for_one_utterance_are_refused(run_command, tmp_path):
    for name in ("a.wav", "a.flac"):
        write_noise(tmp_path / "made" / name)
    arguments = (write_noise(tmp_path / "in/a.wav", rate=8000).parent, tmp_path / "out")
    assert "same utterance" in run_command("extend", "--method", f"dir:{tmp_path / 'made'}", *arguments, status=1)


@pytest.mark.parametrize("command", [("make-mfcc", "data"), ("narrowband", "data", "narrow")])
def test_skipped_utterance_is_tried_and_named_on_every_run(run_command, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (write_noise_data_dir(tmp_path / "data") / "audio/1.wav").write_text("not audio")
    for _ in range(2):
        assert "skipped a-2" in run_command(*command)


def test_obsolete_output_leaves_a_copied_directory(run_command, tmp_path):
    data = write_noise_data_dir(tmp_path / "data")
    (data / "audio/1.wav").write_text("not audio")
    run_command("make-mfcc", data)
    copy = shutil.copytree(data, tmp_path / "copy", copy_function=shutil.copyfile)
    write_noise_data_dir(data)
    run_command("make-mfcc", copy)
    assert not (copy / "feats.failed").exists()
    assert (copy / ".backup/feats.failed").exists()


def test_edited_source_code_makes_a_step_run_again(tmp_path):
    shutil.copytree(ROOT / "bwe", tmp_path / "bwe", ignore=shutil.ignore_patterns("models", "__pycache__"))
    write_files(tmp_path, lexicon="A AH\n")

    def is_up_to_date():
        command = [sys.executable, "-c", "from bwe.cli.main import main; main()", "prepare-dict", "lexicon", "dict"]
        return b"up to date" in subprocess.check_output(command, cwd=tmp_path, env=ENV)

    assert [is_up_to_date(), is_up_to_date()] == [False, True]
    with (tmp_path / "bwe/data/dictionary.py").open("a") as file:
        file.write("LONGEST_PHONE = 5\n")
    assert not is_up_to_date()
