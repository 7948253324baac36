"""Training, alignment and decoding of the demo's speech with digital silence added."""

import shutil

import numpy as np
import pytest

from bwe.asr.graph.lang import Lang
from bwe.asr.model import Model
from bwe.asr.search.alignment import DIGITAL_SILENCE, load_alignments
from bwe.asr.search.ctm import compute_intervals
from bwe.audio.files import read_audio, write_audio
from bwe.data.datadir import DataDir
from bwe.data.tables import read_table, read_transcripts
from bwe.evaluate.wer import score
from bwe.experiment.voice_search import LikelihoodSearch
from bwe.jobs import ALL_CORES
from tests.support.commands import write_files


@pytest.fixture
def create_copy(run_command, demo_work_directory, tmp_path):
    """A function that copies a data set through `transform`, zeroes the `muted` utterances, and computes features."""

    def create_transformed_copy(name, transform, muted=()):
        data = DataDir.read(demo_work_directory / "data" / name)
        directory = tmp_path / name
        for utterance, source in data.sources().items():
            samples, sample_rate = read_audio(source)
            write_audio(directory / f"{utterance}.wav", [transform(samples) * (utterance not in muted)], sample_rate)
        write_files(
            directory, wav_scp="".join(f"{utterance} {directory / utterance}.wav\n" for utterance in data.utterances)
        )
        for table in ("text", "utt2spk"):
            shutil.copy(data.path / table, directory)
        run_command("make-mfcc", directory)
        run_command("compute-cmvn-stats", directory)
        return directory

    return create_transformed_copy


def pad_with_zeros(samples):
    return np.pad(samples, 16000)


def decode_hypotheses(run_command, model_directory, data_directory, output_directory):
    run_command(
        "decode", "--model", model_directory / "final.mdl", model_directory / "graph", data_directory, output_directory
    )
    return read_transcripts(output_directory / "hyp.txt")


@pytest.mark.parametrize(
    ("suffix", "transform"),
    [
        ("", pad_with_zeros),
        ("", lambda samples: np.pad(samples, (0, 23_456), constant_values=0.02)),
        ("", lambda samples: np.insert(samples, len(samples) // 2, np.zeros(20_011))),
        ("_nb", lambda samples: np.pad(samples, (12_320, 0), constant_values=8 / 32768)),
    ],
)
def test_digital_silence_does_not_change_wer(
    run_command, demo_work_directory, tmp_path, create_copy, suffix, transform
):
    model = demo_work_directory / f"exp/tri1{suffix}"
    original = demo_work_directory / f"data/train_adult{suffix}"
    references = read_transcripts(original / "text")
    expected = score(references, decode_hypotheses(run_command, model, original, tmp_path / "original")).wer
    hypotheses = decode_hypotheses(run_command, model, create_copy(original.name, transform), tmp_path / "padded")
    assert score(references, hypotheses).wer == pytest.approx(expected, abs=1)


def test_ctm_times_shift_by_the_padding(run_command, demo_work_directory, tmp_path, create_copy):
    padded = create_copy("test_adult", pad_with_zeros)
    times = []
    for index, data in enumerate((demo_work_directory / "data/test_adult", padded)):
        alignment_directory = tmp_path / f"ali{index}"
        run_command(
            "align-si", data, demo_work_directory / "data/lang", demo_work_directory / "exp/tri1", alignment_directory
        )
        run_command("get-ctm", data, demo_work_directory / "data/lang", alignment_directory)
        times.append(np.loadtxt(alignment_directory / "ctm", usecols=(2, 3)))
    np.testing.assert_allclose(times[1] - [1, 0], times[0], atol=0.035)
    frame_counts = {utterance: str(len(units)) for utterance, units in load_alignments(tmp_path / "ali1").items()}
    assert frame_counts == read_table(padded / "utt2num_frames")


@pytest.mark.parametrize("boundary_error", [-1, 0, 1])
def test_word_intervals_exclude_digital_silence_between_words(demo_work_directory, boundary_error):
    lang = Lang.read_directory(demo_work_directory / "data/lang")
    utterance, units = next(iter(load_alignments(demo_work_directory / "exp/tri1").items()))
    word_ids = [
        lang.get_word_id(word) for word in read_transcripts(demo_work_directory / "data/train_adult/text")[utterance]
    ]
    original, _ = compute_intervals(lang, word_ids, units)
    gap_start = original[1].first_frame + boundary_error
    actual, _ = compute_intervals(lang, word_ids, np.insert(units, gap_start, [DIGITAL_SILENCE] * 100))
    assert actual[0].end_frame <= gap_start
    assert actual[1][1:] == (gap_start + 100, original[1].end_frame + 100)


def test_sat_trains_and_decodes_with_padding_and_muted_speakers(
    run_command, demo_work_directory, tmp_path, create_copy
):
    lang = demo_work_directory / "data/lang"
    tri2 = tmp_path / "tri2"
    tri3 = tmp_path / "tri3"
    muted = DataDir.read(demo_work_directory / "data/train_adult").utterances[-1]
    train = create_copy("train_adult", pad_with_zeros, [muted])
    assert f"could not be aligned ({muted})" in run_command(
        "train-mono", "--num-iters", 15, train, lang, tmp_path / "mono"
    )
    run_command("train-lda-mllt", "--num-iters", 8, 200, 600, train, lang, tmp_path / "mono", tri2)
    run_command("train-sat", "--num-iters", 8, 200, 600, train, lang, tri2, tri3)
    run_command("mkgraph", demo_work_directory / "data/lang_test", tri3, tri3 / "graph")
    original = DataDir.read(demo_work_directory / "data/test_adult")
    run_command("decode-fmllr", tri3 / "graph", original.path, tri3 / "original")
    unpadded_hypotheses = read_transcripts(tri3 / "original/hyp.txt")
    assert score(original.transcripts(), unpadded_hypotheses).wer < 10

    muted_utterances = next(iter(original.speakers.values()))
    test = create_copy("test_adult", pad_with_zeros, muted_utterances)
    run_command("decode-fmllr", tri3 / "graph", test, tri3 / "padded")
    hypotheses = read_transcripts(tri3 / "padded/hyp.txt")
    assert hypotheses == unpadded_hypotheses | {utterance: [] for utterance in muted_utterances}


def test_training_on_only_digital_silence_is_rejected(run_command, demo_work_directory, tmp_path, create_copy):
    data = create_copy("test_adult", np.zeros_like)
    assert "is digital silence" in run_command(
        "train-mono", data, demo_work_directory / "data/lang", tmp_path / "mono", status=1
    )


def test_padding_does_not_change_warp_search(demo_work_directory, create_copy):
    model = Model.load(demo_work_directory / "exp/tri1/final.mdl")
    lang = Lang.read_directory(demo_work_directory / "data/lang")
    search = LikelihoodSearch(model, lang, "vtln_speaker", (1.0, 0.8, 1.2))
    original = DataDir.read(demo_work_directory / "data/dev_child")
    padded = DataDir.read(create_copy("dev_child", pad_with_zeros))
    expected, actual = (search.search_utterances(data, data.transcripts(), ALL_CORES) for data in (original, padded))
    assert [choice.value for choice in actual] == [choice.value for choice in expected]
    assert [choice.log_likelihood_after for choice in actual] == pytest.approx(
        [choice.log_likelihood_after for choice in expected], abs=1
    )
