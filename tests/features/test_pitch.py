import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.audio.channels import narrowband
from bwe.audio.files import read_audio
from bwe.errors import InputError
from bwe.features.pitch import rapt
from tests.support import voice_measurements
from tests.support.real_speech import list_recordings


def synthesise_harmonics(pitch_hz, sample_rate):
    """Return the harmonics below 3500 Hz of a contour with one value in Hz for each sample."""
    phase = 2 * np.pi * np.cumsum(pitch_hz) / sample_rate
    harmonic_numbers = range(1, int(3500 / pitch_hz.max()))
    return sum(np.cos(number * phase) / number for number in harmonic_numbers).astype(np.float32) / 8


@given(st.floats(65, 520), st.sampled_from([8000, 16000, 22050]))
def test_rapt_estimates_constant_pitch(pitch_hz, sample_rate):
    np.testing.assert_allclose(
        rapt(synthesise_harmonics(np.full(sample_rate // 4, pitch_hz), sample_rate), sample_rate)[6:-6],
        pitch_hz,
        rtol=0.01,
    )


@pytest.mark.parametrize("pitch_hz", [90, 200, 500])
def test_rapt_estimates_pitch_with_missing_fundamental(pitch_hz):
    band_limited = narrowband(synthesise_harmonics(np.full(8000, pitch_hz), 16000), 16000, "telephone")
    np.testing.assert_allclose(rapt(band_limited, 8000)[8:-8], pitch_hz, rtol=0.01)


@pytest.mark.parametrize("hop_seconds", [0.005, 0.01])
def test_rapt_frames_are_centred_on_multiples_of_hop(hop_seconds):
    glide = np.geomspace(150, 450, 8000)
    actual_hz = rapt(np.pad(synthesise_harmonics(glide, 16000), 4000), 16000, hop_seconds)
    expected_hz = np.append(np.pad(glide, 4000), 0)[:: round(hop_seconds * 16000)]
    assert np.count_nonzero((actual_hz > 0) != (expected_hz > 0)) <= 3
    is_voiced_in_both = (actual_hz > 0) & (expected_hz > 0)
    assert (
        abs(np.median(actual_hz[is_voiced_in_both] / expected_hz[is_voiced_in_both]) - 1) < 0.003
    )  # a delay of 2 ms would give 0.0044


@given(st.integers(0, 700), st.sampled_from([8000, 16000]), st.sampled_from([0, 0.1]))
def test_short_noise_and_silence_give_one_unvoiced_frame_per_hop(sample_count, sample_rate, gain):
    actual_hz = rapt(gain * np.random.default_rng(sample_count).normal(size=sample_count), sample_rate)
    assert len(actual_hz) == sample_count // (sample_rate // 200) + 1
    assert not actual_hz.any()


def test_rapt_is_invariant_to_gain_and_dc_offset():
    samples = voice_measurements.synthesise_test_sentence(250).samples
    for transformed in (samples * 1e-6, samples * 10, samples + 0.3):
        assert np.isclose(rapt(transformed, 16000), rapt(samples, 16000), rtol=1e-3).mean() > 0.99


def test_rapt_agrees_with_praat_on_real_speech(shared_directory):
    for path in (shared_directory / "reference/gci").glob("*.wav"):
        samples, sample_rate = read_audio(path)
        times, praat_hz = voice_measurements.track_praat_pitch(samples, sample_rate, 200)
        actual_hz = rapt(samples, sample_rate)[np.rint(times / 0.005).astype(int)]
        is_voiced_in_both = (actual_hz > 0) & (praat_hz > 0)
        assert np.mean((actual_hz > 0) == (praat_hz > 0)) > 0.9
        assert np.mean(np.abs(actual_hz[is_voiced_in_both] / praat_hz[is_voiced_in_both] - 1) < 0.05) > 0.95


@pytest.mark.parametrize(
    "options", [{"min_pitch_hz": 300, "max_pitch_hz": 200}, {"min_pitch_hz": 0}, {"hop_seconds": 1e-6}]
)
def test_invalid_pitch_range_or_hop_is_rejected(options):
    with pytest.raises(InputError):
        rapt(np.zeros(100), 8000, **options)


def add_hum(samples, frequency_hz, amplitudes, level_db):
    phase = 2 * np.pi * frequency_hz * np.arange(len(samples)) / 16000
    hum = sum(amplitude * np.sin(number * phase + number**2) for number, amplitude in enumerate(amplitudes, 1))
    return samples + np.float32(hum / hum.std() * samples.std() * 10 ** (level_db / 20))


def compute_median_pitch(samples):
    pitch_hz = rapt(samples, 16000)
    return np.median(pitch_hz[pitch_hz > 0])


@pytest.mark.parametrize(
    ("frequency_hz", "amplitudes"), [(60, [1]), (59.9, [1, 0.5, 0.3]), (50.1, [0.3, 1, 0, 0.5, 0, 0.3])]
)
@pytest.mark.parametrize("level_db", [-10, -20])
def test_mains_hum_does_not_move_median_pitch(shared_directory, frequency_hz, amplitudes, level_db):
    for path in list_recordings(shared_directory, 5):
        speech = read_audio(path)[0]
        actual_hz = compute_median_pitch(add_hum(speech, frequency_hz, amplitudes, level_db))
        assert actual_hz == pytest.approx(compute_median_pitch(speech), rel=0.1)


@pytest.mark.parametrize("pitch_hz", [100, 120, 300])
def test_sustained_voice_at_mains_harmonic_is_not_hum(pitch_hz):
    voice = synthesise_harmonics(np.full(32000, pitch_hz), 16000)
    assert compute_median_pitch(voice) == pytest.approx(pitch_hz, rel=0.01)
    assert compute_median_pitch(add_hum(np.pad(voice, 24000), 60, [1], -15)) == pytest.approx(pitch_hz, rel=0.01)
