import kaldiio
import numpy as np
import pytest
import soundfile

from bwe.asr.pipeline import FeaturePipeline
from bwe.audio.files import read_audio
from bwe.data.datadir import DataDir
from bwe.errors import InputError
from bwe.features.mfcc import mfcc
from bwe.features.options import MfccOptions
from tests.support.commands import write_files, write_noise, write_noise_data_dir


@pytest.mark.parametrize("compress", ["false", "true"])
def test_kaldiio_reads_features_and_statistics(run_command, tmp_path, compress):
    data_directory = write_noise_data_dir(tmp_path / "data")
    run_command("make-mfcc", "--compress", compress, data_directory)
    run_command("compute-cmvn-stats", data_directory)
    features = kaldiio.load_scp(str(data_directory / "feats.scp"))
    statistics = kaldiio.load_scp(str(data_directory / "cmvn.scp"))
    expected = mfcc(*read_audio(data_directory / "audio/2.wav"))
    np.testing.assert_allclose(features["b-1"], expected, atol=0.2 if compress == "true" else 0)
    speaker_features = np.vstack([features["a-1"], features["a-2"]])
    np.testing.assert_allclose(
        statistics["a"][0], [*speaker_features.sum(0), len(speaker_features)], rtol=1e-4, atol=1e-2
    )


def test_make_mfcc_reads_segments_of_files_and_pipes(run_command, tmp_path):
    path = write_noise(tmp_path / "a &b[1].wav", 2)
    data_directory = write_files(
        tmp_path / "data",
        wav_scp=f"file {path}\npipe cat '{path}' |\n",
        segments="s-1 file 0.5 1.5\ns-2 pipe 0.5 1.5\ns-3 file 1 -1\n",
        utt2spk="s-1 s\ns-2 s\ns-3 s\n",
    )
    run_command("make-mfcc", data_directory)
    features = kaldiio.load_scp(str(data_directory / "feats.scp"))
    samples, _ = read_audio(path)
    for utterance, segment in {"s-1": samples[8000:24000], "s-2": samples[8000:24000], "s-3": samples[16000:]}.items():
        np.testing.assert_array_equal(features[utterance], mfcc(segment, 16000))


def test_make_mfcc_skips_utterance_shorter_than_one_frame(run_command, tmp_path):
    data_directory = write_noise_data_dir(tmp_path)
    soundfile.write(data_directory / "audio/1.wav", np.zeros(160), 16000)
    assert "a-2: shorter than one frame" in run_command("make-mfcc", data_directory)
    assert list(kaldiio.load_scp(str(data_directory / "feats.scp"))) == ["a-1", "b-1"]


def test_make_mfcc_rejects_mixed_sample_rates_and_writes_nothing(run_command, tmp_path):
    data_directory = write_noise_data_dir(tmp_path)
    write_noise(data_directory / "audio/1.wav", 0.5, 8000)
    paths_before = sorted(data_directory.rglob("*"))
    assert "a-2 is at 8000 Hz" in run_command("make-mfcc", data_directory, status=1)
    assert sorted(data_directory.rglob("*")) == paths_before


def test_warp_tables_must_agree(run_command, tmp_path):
    data_directory = write_files(
        write_noise_data_dir(tmp_path), spk2warp="a 0.9\nb 1.1\n", utt2warp="a-1 0.90\na-2 0.9\nb-1 1.1\n"
    )
    run_command("make-mfcc", data_directory)
    expected = mfcc(*read_audio(data_directory / "audio/2.wav"), warp=1.1)
    np.testing.assert_array_equal(kaldiio.load_scp(str(data_directory / "feats.scp"))["b-1"], expected)
    write_files(data_directory, utt2warp="a-1 0.9\na-2 0.8\nb-1 1.1\n")
    assert "spk2warp and utt2warp disagree on a-2 (0.9 and 0.8)" in run_command("make-mfcc", data_directory, status=1)


@pytest.mark.parametrize("setting", [{"use_power": False}, {"vtln_low": 200.0}, {"vtln_high": 3000.0}])
def test_python_speech_features_rejects_htk_settings_but_accepts_stored_ones(run_command, tmp_path, setting):
    options = MfccOptions("python_speech_features", 16000)
    with pytest.raises(InputError, match="--front-end=htk"):
        MfccOptions(options.front_end, **setting)
    pipeline = FeaturePipeline(options.to_settings() | setting, 13)
    assert pipeline.mfcc_options == options
    run_command("make-mfcc", "--front-end", options.front_end, write_noise_data_dir(tmp_path))
    pipeline.check_features(DataDir.read(tmp_path))


def test_make_mfcc_fails_on_one_invalid_warp_instead_of_skipping(run_command, tmp_path):
    data_directory = write_files(write_noise_data_dir(tmp_path), spk2warp="a 1\nb 3\n")
    assert "b-1: warp 3 is outside 0.5 to 2" in run_command("make-mfcc", data_directory, status=1)


def test_make_mfcc_memory_error_names_utterance(run_command, tmp_path, monkeypatch):
    def raise_memory_error(*arguments):
        raise MemoryError

    monkeypatch.setattr("bwe.features.extract.mfcc", raise_memory_error)
    assert "out of memory on a-1" in run_command("make-mfcc", write_noise_data_dir(tmp_path), status=1)
