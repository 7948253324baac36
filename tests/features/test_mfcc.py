import numpy as np
import pytest
import python_speech_features

from bwe.audio.files import read_audio
from bwe.errors import InputError
from bwe.features.filterbank import warp_frequencies
from bwe.features.mfcc import compute_warped_mfccs, mfcc
from bwe.features.normalise import add_deltas
from bwe.features.options import MfccOptions
from bwe.features.pitch import rapt

SIGNAL = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)


@pytest.mark.parametrize(
    ("reference_number", "settings", "warp"),
    [
        (1, {"preemphasis_coefficient": 0}, 1),
        (2, {"preemphasis_coefficient": 0, "use_energy": True}, 1),
        (3, {"preemphasis_coefficient": 0, "use_energy": True, "low_freq": 20}, 1),
        (4, {"use_energy": True}, 1),
        (5, {"use_energy": True, "vtln_high": 7500}, 1.1),
        (6, {"low_freq": 125, "high_freq": 7800, "num_mel_bins": 24}, 1),
    ],
)
def test_mfcc_and_deltas_match_htk(shared_directory, reference_number, settings, warp):
    reference_path = shared_directory / f"reference/htk/test.wav.fea_htk.{reference_number}"
    expected = np.fromfile(reference_path, ">f4", offset=12).reshape(-1, 39)
    options = MfccOptions(**{"num_mel_bins": 23, "use_power": True} | settings)
    cepstra = mfcc(*read_audio(shared_directory / "reference/htk/test.wav"), options, warp)
    np.testing.assert_allclose(add_deltas(np.roll(cepstra, -1, 1)), expected, atol=1e-3, rtol=0)


def test_gain_adds_its_logarithm_to_c0_only():
    difference = mfcc(2 * SIGNAL, 16000) - mfcc(SIGNAL, 16000)
    np.testing.assert_allclose(difference, np.tile([np.sqrt(2 * 21) * np.log(2), *[0] * 12], (48, 1)), atol=1e-3)


def test_warp_frequencies_uses_htk_knots():
    np.testing.assert_allclose(warp_frequencies(np.array([1000, 7000]), 0.8, (20, 8000), (100, 7000)), [1250, 7875])
    with pytest.raises(InputError, match="cut-off"):
        warp_frequencies(np.array([1000]), 0.8, (0, 8000), (100, 7500))


def test_compute_warped_mfccs_matches_separate_calls():
    for warp, cepstra in zip((0.8, 1.2), compute_warped_mfccs(SIGNAL, 8000, MfccOptions(), (0.8, 1.2))):
        np.testing.assert_allclose(cepstra, mfcc(SIGNAL, 8000, warp=warp), atol=1e-3)


def test_python_speech_features_front_end_matches_library():
    expected = python_speech_features.mfcc(SIGNAL * 32768, 16000, nfilt=21, appendEnergy=False, winfunc=np.hamming)
    np.testing.assert_allclose(mfcc(SIGNAL, 16000, MfccOptions("python_speech_features")), expected, atol=1e-3)


def test_silence_gives_finite_cepstra():
    assert np.isfinite(mfcc(np.zeros(16000), 16000)).all()


def test_fft_covers_whole_frame_at_48_khz():
    late_click = np.zeros(1200)
    late_click[900] = 0.5
    assert mfcc(late_click, 48000)[0, 0] > 10


@pytest.mark.parametrize("function", [mfcc, rapt])
@pytest.mark.parametrize(
    "samples", [(SIGNAL * 32768).astype(np.int16), SIGNAL * 32768, SIGNAL.reshape(2, -1), np.append(SIGNAL, np.nan)]
)
def test_invalid_samples_are_rejected(function, samples):
    with pytest.raises(InputError, match="the audio"):
        function(samples, 16000)
