"""A source-filter synthesiser: a cascade of formant resonators for voicing and aspiration, and one for frication."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bwe.audio.resampling import WIDEBAND_RATE
from bwe.errors import check_input, format_truncated_list
from bwe.runtime.jit import compile_kernel
from bwe.synthetic.phones import PHONE_TARGETS, PhoneTarget
from bwe.synthetic.voices import Voice

# The control parameters are updated once per frame.
FRAME_SAMPLES = 40
AMPLITUDE_SMOOTHING_FRAMES = 5
FORMANT_SMOOTHING_FRAMES = 25
FIXED_FORMANTS_HZ = (3500.0, 4500.0, 5500.0, 6500.0, 7500.0)
MAX_RESONANCE_HZ = 7600.0
PAUSE_PROBABILITY = 0.25
# Standard deviation of the per-frame noise on the log pitch.
PITCH_JITTER = 0.004
# Pulses no larger than this, relative to a vowel's, are omitted from `SyntheticUtterance.closure_seconds`.
MIN_PULSE_AMPLITUDE = 0.1
PEAK_AMPLITUDE = 0.5

# Field name of PhoneTarget -> its value in each frame
type ControlTracks = dict[str, np.ndarray]


class SyntheticUtterance(NamedTuple):
    samples: np.ndarray  # float32 at 16 kHz
    closure_seconds: np.ndarray  # the true glottal closure instants


def synthesise_utterance(
    pronunciations: Sequence[Sequence[str]], voice: Voice, rng: np.random.Generator, snr_db: float = 40.0
) -> SyntheticUtterance:
    """Synthesise words from their `pronunciations` in ARPAbet phones, with silence at both ends, in white noise."""
    controls = _draw_control_tracks(_draw_phone_sequence(pronunciations, rng), voice, rng)
    frame_count = len(controls["voicing"])
    sample_count = frame_count * FRAME_SAMPLES
    voicing = _upsample_amplitudes(controls["voicing"])
    aspiration = _upsample_amplitudes(controls["aspiration"])
    frication = _upsample_amplitudes(controls["frication"])
    closures = _compute_closures(_draw_period_contour(frame_count, voice, rng))
    aspiration_noise, frication_noise, background_noise = rng.standard_normal((3, sample_count), np.float32)

    pulses = generate_glottal_pulses(closures, sample_count, voice.oq, voice.rq, voice.sq)
    pulse_amplitudes = voicing * (1 - voice.breathiness)
    noise_amplitudes = 0.3 * (voicing * voice.breathiness + aspiration)
    glottal_source = pulse_amplitudes * pulses + noise_amplitudes * aspiration_noise
    samples = _apply_formant_cascade(glottal_source, controls, voice)
    samples += _apply_frication_resonator(frication * frication_noise, controls, voice)
    speech_rms = np.sqrt(np.mean(samples**2))
    samples += speech_rms * 10 ** (-snr_db / 20) * background_noise
    samples = PEAK_AMPLITUDE * samples / max(np.abs(samples).max(), 1e-9)

    closures = closures[closures < sample_count - 1]
    voiced_closures = closures[pulse_amplitudes[closures.astype(int)] > MIN_PULSE_AMPLITUDE]
    return SyntheticUtterance(samples.astype(np.float32), voiced_closures / WIDEBAND_RATE)


def generate_glottal_pulses(closures: np.ndarray, sample_count: int, oq: float, rq: float, sq: float) -> np.ndarray:
    """Return the glottal flow derivative, (sample_count,), for `closures` given as fractional sample times.

    Each cycle has a cubic return from -1 to 0, a closed phase, a half-sine opening phase and a linear fall to -1.
    """
    cycle_position = np.interp(np.arange(sample_count), closures, np.arange(len(closures))) % 1
    closing_duration = (oq - rq) / (1 + sq)
    opening_duration = sq * closing_duration
    opening_start = 1 - closing_duration - opening_duration
    opening_amplitude = (closing_duration / 2 + rq / 4) * np.pi / (2 * opening_duration)  # gives zero net flow
    opening_term = opening_amplitude * np.sin(
        np.pi * np.clip((cycle_position - opening_start) / opening_duration, 0, 1)
    )
    return_term = np.maximum(1 - cycle_position / rq, 0) ** 3
    closing_term = np.maximum(1 - (1 - cycle_position) / closing_duration, 0)
    return opening_term - return_term - closing_term


def _draw_phone_sequence(pronunciations: Sequence[Sequence[str]], rng: np.random.Generator) -> list[str]:
    """Concatenate `pronunciations`, with SIL at both ends and, with PAUSE_PROBABILITY, between words."""
    unknown_phones = set().union(*pronunciations) - PHONE_TARGETS.keys()
    check_input(
        not unknown_phones,
        f"the synthesiser does not support the phones {format_truncated_list(sorted(unknown_phones))}; "
        f"valid phones: {', '.join(PHONE_TARGETS)}",
    )
    phones = ["SIL"]
    for word_index, pronunciation in enumerate(pronunciations):
        phones += pronunciation
        is_last_word = word_index == len(pronunciations) - 1
        if is_last_word or rng.random() < PAUSE_PROBABILITY:
            phones.append("SIL")
    return phones


def _draw_control_tracks(phones: list[str], voice: Voice, rng: np.random.Generator) -> ControlTracks:
    """Expand the targets of `phones` to frames, with log-normal variation between phone tokens."""
    log_stds = np.array(
        PhoneTarget(
            duration_seconds=0.15,
            f1_hz=voice.formant_jitter,
            f2_hz=voice.formant_jitter,
            f3_hz=voice.formant_jitter,
            voicing=0.15,
            aspiration=0.25,
            frication=0.25,
            frication_centre_hz=voice.formant_jitter,
            frication_bandwidth_hz=0.1,
        )
    )
    targets = np.vstack([PHONE_TARGETS[phone] * np.exp(log_stds * rng.normal(size=len(log_stds))) for phone in phones])
    durations_seconds = targets[:, 0] / voice.speaking_rate
    frame_counts = np.ceil(durations_seconds * WIDEBAND_RATE / FRAME_SAMPLES).astype(int)
    return dict(zip(PhoneTarget._fields, np.repeat(targets, frame_counts, axis=0).T))


def _smooth_track(track: np.ndarray, window_frames: int) -> np.ndarray:
    """Convolve `track` with a Hann window of odd length `window_frames`, keeping its length."""
    window = np.hanning(window_frames + 2)[1:-1]
    return np.convolve(np.pad(track, window_frames // 2, "edge"), window / window.sum(), "valid")


def _upsample_amplitudes(track: np.ndarray) -> np.ndarray:
    """Smooth `track`, (frame_count,), and interpolate it linearly to one value per sample."""
    frame_positions = np.arange(len(track) * FRAME_SAMPLES) / FRAME_SAMPLES
    return np.interp(frame_positions, np.arange(len(track)), _smooth_track(track, AMPLITUDE_SMOOTHING_FRAMES))


def _draw_period_contour(frame_count: int, voice: Voice, rng: np.random.Generator) -> np.ndarray:
    """Return each frame's pitch period in samples. The log pitch has declination, two slow sinusoids and jitter."""
    frame_seconds = np.arange(frame_count) * FRAME_SAMPLES / WIDEBAND_RATE
    modulation_hz = rng.uniform(0.5, 2.5, 2)
    initial_phase_cycles = rng.random(2)
    modulation_radians = 2 * np.pi * (np.outer(frame_seconds, modulation_hz) + initial_phase_cycles)
    declination = np.linspace(0.08, -0.08, frame_count)
    modulation = 0.04 * np.sin(modulation_radians).sum(axis=1)
    jitter = PITCH_JITTER * rng.normal(size=frame_count)
    return WIDEBAND_RATE / (voice.pitch_hz * np.exp(declination + modulation + jitter))


def _compute_closures(period_samples: np.ndarray) -> np.ndarray:
    """Integrate each frame's period to closure times in fractional samples, from 0 to beyond the last frame."""
    elapsed_cycles = np.concatenate([[0], np.cumsum(FRAME_SAMPLES / period_samples)])
    frame_starts = FRAME_SAMPLES * np.arange(len(elapsed_cycles))
    closures = np.interp(np.arange(int(elapsed_cycles[-1]) + 1), elapsed_cycles, frame_starts)
    return np.append(closures, closures[-1] + 2 * period_samples[-1])


def _apply_formant_cascade(signal: np.ndarray, controls: ControlTracks, voice: Voice) -> np.ndarray:
    """Filter `signal` with one resonator of unit DC gain per formant, from the highest to the lowest."""
    formant_tracks_hz = [
        _smooth_track(controls[name], FORMANT_SMOOTHING_FRAMES) for name in ("f1_hz", "f2_hz", "f3_hz")
    ]
    for formant_hz in FIXED_FORMANTS_HZ:
        if formant_hz / voice.tract_length < MAX_RESONANCE_HZ:
            formant_tracks_hz.append(np.full_like(formant_tracks_hz[0], formant_hz))
    for formant_track_hz in reversed(formant_tracks_hz):
        centres_hz = formant_track_hz / voice.tract_length
        bandwidths_hz = 60 + 0.03 * centres_hz + 8e-6 * centres_hz**2
        a1, a2 = _design_resonator(centres_hz, bandwidths_hz)
        signal = _apply_resonator(signal, 1 + a1 + a2, a1, a2)
    return signal


def _apply_frication_resonator(noise: np.ndarray, controls: ControlTracks, voice: Voice) -> np.ndarray:
    # The cavity in front of the constriction varies less with age than the whole vocal tract, hence the square root.
    centres_hz = np.minimum(controls["frication_centre_hz"] / np.sqrt(voice.tract_length), MAX_RESONANCE_HZ)
    a1, a2 = _design_resonator(centres_hz, controls["frication_bandwidth_hz"])
    unit_power_gains = np.sqrt((1 - a2) * ((1 + a2) ** 2 - a1**2) / (1 + a2))
    return _apply_resonator(np.diff(noise, prepend=0), 0.4 * unit_power_gains, a1, a2)


def _design_resonator(centres_hz: np.ndarray, bandwidths_hz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a1 and a2 of the two-pole denominator 1 + a1/z + a2/z² for each frame."""
    pole_radius = np.exp(-np.pi * bandwidths_hz / WIDEBAND_RATE)
    return -2 * pole_radius * np.cos(2 * np.pi * centres_hz / WIDEBAND_RATE), pole_radius**2


@compile_kernel
def _apply_resonator(signal: np.ndarray, gains: np.ndarray, a1: np.ndarray, a2: np.ndarray) -> np.ndarray:
    """Apply the time-varying filter gain / (1 + a1/z + a2/z²); each coefficient array is (frame_count,)."""
    output = np.empty(len(signal))
    delayed_1 = 0.0
    delayed_2 = 0.0
    for i in range(len(signal)):
        frame = i // FRAME_SAMPLES
        # The offset keeps a decaying response out of the subnormal range, where arithmetic is slow.
        sample = gains[frame] * signal[i] + 1e-20 - a1[frame] * delayed_1 - a2[frame] * delayed_2
        output[i] = sample
        delayed_2 = delayed_1
        delayed_1 = sample
    return output
