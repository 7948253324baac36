import pytest

from bwe.data.datadir import DataDir
from bwe.runtime.tsv import read_tsv
from tests.support.commands import ROOT


def count_words(data):
    return sum(map(len, data.transcripts().values()))


def test_tune_extender_counts_skipped_utterances_as_deletions(demo_work_directory, tmp_path, run_command):
    def tune_on(data, name):
        dev_directory = tmp_path / name
        data.write_directory(dev_directory)
        run_command("make-mfcc", dev_directory)
        run_command(
            *("tune-extender", "--method", "dcdl_edge", ROOT / "tests/stored/1/dcdl", dev_directory / "tuned"),
            *(demo_work_directory / "exp/tri1/graph", dev_directory, demo_work_directory / "data/test_adult"),
        )
        return read_tsv(dev_directory / "tuned/sweep.tsv")

    dev_data = DataDir.read(demo_work_directory / "data/dev_child", ["wav.scp", "text"])
    with_missing_audio = dev_data.select_utterances(dev_data.utterances[:5])
    with_missing_audio.tables["wav.scp"][dev_data.utterances[0]] = str(tmp_path / "missing.wav")
    readable = dev_data.select_utterances(dev_data.utterances[1:5])
    with_extra_text = dev_data.select_utterances(readable.utterances)
    with_extra_text.tables["text"] = with_missing_audio.tables["text"]

    trials = tune_on(with_missing_audio, "missing_audio")
    assert len(trials) == 3
    assert trials == tune_on(with_extra_text, "extra_text")
    total_count = count_words(with_missing_audio)
    decoded_count = count_words(readable)
    expected_wers = [
        (float(trial["wer"]) * decoded_count + 100 * (total_count - decoded_count)) / total_count
        for trial in tune_on(readable, "readable")
    ]
    assert [float(trial["wer"]) for trial in trials] == pytest.approx(expected_wers, abs=0.011)
