import io
import math

import numpy as np
import pytest
import soundfile

from bwe.cli.main import run
from bwe.errors import InputError
from bwe.evaluate import quality, quality_summary
from bwe.evaluate.measure_files import read_quality_measures, read_voice_measures
from bwe.evaluate.quality_summary import summarize_quality
from bwe.evaluate.steps import measure_quality, save_voice_measures, score_files
from bwe.runtime.tsv import read_tsv
from tests.support.commands import write_files, write_noise


def test_unmeasurable_files_are_named_and_excluded_from_the_means(tmp_path, run_command):
    for name in ("good", "silent", "short", "absent"):
        write_noise(tmp_path / "ref" / f"{name}.wav")
    write_noise(tmp_path / "test/short.wav", 0.01)
    soundfile.write(tmp_path / "test/good.wav", 2 * soundfile.read(tmp_path / "ref/good.wav")[0], 16000)
    soundfile.write(tmp_path / "test/silent.wav", np.zeros(8000), 16000)
    output = run_command("quality", "--save", tmp_path / "q.tsv", tmp_path / "ref", tmp_path / "test")
    assert all(f"skipped {name}:" in output for name in ("silent", "short", "absent"))
    summary = summarize_quality(read_quality_measures(tmp_path / "q.tsv"))
    assert (summary.measured_count, summary.failed_count) == (1, 3)
    assert summary.means["lsd"] == pytest.approx(6.021, abs=5e-4)
    assert [row["name"] for row in read_tsv(tmp_path / "q.tsv")] == ["absent", "good", "short", "silent"]


def test_missing_pesq_gives_empty_cells_and_one_hint_on_stderr(tmp_path, capsys, monkeypatch):
    for module in (quality, quality_summary):
        monkeypatch.setattr(module, "has_pesq", lambda: False)
    files = [str(write_noise(tmp_path / "a.wav")), str(write_noise(tmp_path / "b.wav", seed=1))]
    table_commands = [["quality", "--save", f"{tmp_path}/exp/quality/test_{name}.tsv", *files] for name in "xy"]
    table_commands.append(["quality-table", str(tmp_path), "test", "x", "y"])
    for commands in ([["quality", *files]], table_commands):
        assert not any(map(run, commands))
        stdout, stderr = capsys.readouterr()
        assert (stdout.count("pip install"), stderr.count("pip install pesq")) == (0, 1)
    for row in read_tsv(tmp_path / "results/quality.tsv"):
        assert (row["pesq"], row["lsd_voiced"]) == ("", "")
    assert all("pesq" not in (tmp_path / f"results/quality.{suffix}").read_text() for suffix in ("md", "tex"))


@pytest.mark.parametrize("command", ["analyze", "quality"])
def test_saved_measurements_are_cached_only_without_failures(tmp_path, run_command, command):
    audio_directory = write_noise(tmp_path / "audio/good.wav").parent
    (audio_directory / "bad.wav").write_text("not audio")
    inputs = [audio_directory, audio_directory] if command == "quality" else [audio_directory]
    arguments = (command, "--save", tmp_path / "out/table.tsv", *inputs)
    for _ in range(2):
        output = run_command(*arguments)
        assert "bad:" in output and "up to date" not in output
    write_noise(audio_directory / "bad.wav")
    run_command(*arguments)
    assert "up to date" in run_command(*arguments)


def test_analyze_prints_the_table_that_it_saves(tmp_path, run_command):
    for name in ('"a', "=b"):
        write_noise(tmp_path / "audio" / f"{name}.wav")
    run_command("analyze", "--save", tmp_path / "t.tsv", tmp_path / "audio")
    assert run_command("analyze", tmp_path / "audio") == (tmp_path / "t.tsv").read_text()
    assert [row["name"] for row in read_tsv(tmp_path / "t.tsv")] == ['"a', "=b"]


def test_measure_quality_pairs_two_files_with_different_names(tmp_path):
    reference_path = write_noise(tmp_path / "a.wav")
    test_path = write_noise(tmp_path / "b.wav")
    results = measure_quality(str(reference_path), str(test_path))
    assert (results.values["a"]["lsd"], results.values["a"]["segsnr"], results.errors) == (0, 35, {})


def test_measure_quality_raises_if_every_file_fails(tmp_path):
    with pytest.raises(InputError, match="a: shorter than 40 ms"):
        measure_quality(write_noise(tmp_path / "a.wav"), write_noise(tmp_path / "b.wav", 0.01))


def test_save_voice_measures_counts_failed_and_unvoiced_recordings_separately(tmp_path):
    audio_directory = write_files(tmp_path / "audio", **{"bad.wav": "not audio"})
    soundfile.write(audio_directory / "silent.wav", np.zeros(8000), 16000)
    result = save_voice_measures(str(audio_directory), str(tmp_path / "out/voice.tsv"))
    assert result.summary.endswith("2 recordings, 1 without voiced speech, 1 failed")
    measures = read_voice_measures(tmp_path / "out/voice.tsv")
    assert measures["silent"]["duration"] == 0.5
    assert math.isnan(measures["bad"]["duration"])


def test_score_files_reads_data_and_decode_directories(tmp_path):
    data_directory = write_files(tmp_path / "data", text="u a b\n")
    decode_directory = write_files(tmp_path / "decode", hyp_txt="u a c\n", text="u a b\n")
    assert score_files(str(data_directory), str(decode_directory)).wer == 50
    assert score_files(data_directory, data_directory).wer == 0


def test_best_wer_compares_numerically_and_appends_the_file_name(run_command, monkeypatch):
    lines = "exp/wer_7:%WER 10.00 [ 10 / 100 ]\nother text\nexp/wer_8:%WER 9.00 [ 9 / 100 ]\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(lines))
    assert run_command("best-wer") == "%WER 9.00 [ 9 / 100 ] exp/wer_8\n"
    assert "no %WER line" in run_command("best-wer", status=1)
