"""The search must invert a known modification of the training speech."""

import shutil

import numpy as np
import pytest

from bwe.audio.channels import narrowband
from bwe.audio.files import read_audio, write_audio
from bwe.audio.resampling import resample_audio
from bwe.data.datadir import DataDir
from bwe.data.tables import read_table, write_table
from bwe.experiment.voice_search import GridScores, LikelihoodSearch, select_speaker_warp
from bwe.extend.methods import extend
from bwe.jobs import Jobs
from bwe.runtime.tsv import read_tsv, write_tsv
from tests.support.commands import write_noise_data_dir


@pytest.fixture
def run_search(demo_work_directory, tmp_path, run_command):
    model_directory = shutil.copytree(demo_work_directory / "exp/tri1", tmp_path / "tri1")
    adults = DataDir.read(demo_work_directory / "data/train_adult")
    adults = adults.select_utterances(adults.utterances[:24]).select_tables(["text", "utt2spk", "wav.scp"])

    def modify_and_search(speed, parameter, transform=lambda samples: samples):
        data_directory = tmp_path / "data"
        for name, source in adults.sources().items():
            samples = resample_audio(read_audio(source)[0], round(16000 * speed), 16000)
            write_audio(data_directory / f"{name}.wav", [transform(samples)], 16000)
        adults.write_directory(data_directory)
        write_table(
            data_directory / "wav.scp", {name: str(data_directory / f"{name}.wav") for name in adults.utterances}
        )
        write_table(model_directory / "first/hyp.txt", adults.get_table("text"))
        run_command(
            "search-voice",
            parameter,
            model_directory / "graph",
            data_directory,
            model_directory / "first",
            model_directory / "search",
        )
        rows = read_tsv(model_directory / "search/choices.tsv")
        assert all(float(row["after"]) >= float(row["before"]) for row in rows) or parameter == "vtln_speaker"
        return [float(row["value"]) for row in rows]

    return modify_and_search


@pytest.mark.parametrize("speed", [1.0, 1.15])
def test_warp_inverts_a_speed_change(run_search, speed):
    assert np.median(run_search(speed, "vtln_wide")) == pytest.approx(1 / speed, abs=0.035)


def test_speaker_warp_is_constant_within_a_speaker(run_search):
    warps = np.reshape(run_search(1.15, "vtln_speaker"), (-1, 6))
    assert (warps == warps[:, :1]).all()
    assert (warps < 1).all()


def test_extended_high_band_does_not_bias_the_speaker_warp(run_search):
    assert np.mean(run_search(1.0, "vtln_speaker", lambda samples: extend(narrowband(samples)))) > 0.95


@pytest.mark.parametrize(("keeps", "expected"), [("lower", ["0.9", "0.88"]), ("higher", ["0.96", "0.92"])])
def test_backoff_selects_the_lower_or_higher_warp(demo_work_directory, tmp_path, run_command, keeps, expected):
    names = DataDir.read(demo_work_directory / "data/dev_child").utterances[:2]
    for directory_name, values in (("before", ["0.9", "0.92"]), ("after", ["0.96", "0.88"])):
        rows = [{"parameter": "vtln", "utterance": name, "value": value} for name, value in zip(names, values)]
        write_tsv(tmp_path / directory_name / "choices.tsv", rows)
    options = ("--backoff", tmp_path / "before", "--backoff-keeps", keeps)
    run_command(
        "normalise-voice", *options, tmp_path / "after", demo_work_directory / "data/dev_child", tmp_path / "out"
    )
    assert [read_table(tmp_path / "out/utt2warp")[name] for name in names] == expected


@pytest.mark.parametrize(
    ("log_likelihoods", "expected_index"),
    [
        ([[-9, -8, -7], [-1, -1, -np.inf]], 2),
        ([[-9, -8, -np.inf], [-9, -8, -np.inf]], 1),
        ([[-np.inf, -8, -7], [-1, -np.inf, -np.inf], [-np.inf, -8, -7]], 2),
        ([[-np.inf, -np.inf, -np.inf]], 0),
    ],
)
def test_speaker_warp_is_selected_among_those_that_align(log_likelihoods, expected_index):
    assert select_speaker_warp(np.array(log_likelihoods)) == expected_index


def test_speaker_without_any_alignment_is_named_in_a_warning(tmp_path, monkeypatch, caplog):
    data = DataDir.read(write_noise_data_dir(tmp_path / "data", ["a-1"]))
    scores = GridScores(np.full((1, 2), -np.inf), np.ones((1, 2)), np.zeros(2))
    monkeypatch.setattr(LikelihoodSearch, "_compute_candidate_cepstra", lambda *_: [])
    monkeypatch.setattr(LikelihoodSearch, "_score_candidates", lambda *_: scores)
    search = LikelihoodSearch(None, None, "vtln_speaker", (1.0, 0.9))
    (choice,) = search.search_utterances(data, {"a-1": []}, Jobs(1))
    assert choice.value == 1
    assert "keep warp 1: a" in caplog.text
