"""Measuring the bandwidth of recorded speech, which its sample rate only bounds."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress

import numpy as np

from bwe.audio.files import open_audio
from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE, resample_audio
from bwe.audio.samples import QUANTIZATION_NOISE_POWER, SampleSource
from bwe.data.audio_source import AudioSource
from bwe.data.operations import sample_evenly
from bwe.dsp.framing import frames_of
from bwe.dsp.stft import compute_power_spectra
from bwe.errors import InputError

# The sample that is analysed: recordings of a corpus, and excerpts of a recording.
MAX_RECORDING_COUNT = 40
MAX_EXCERPT_COUNT = 10
EXCERPT_SECONDS = 3
BIN_WIDTH_HZ = 31.25

REFERENCE_BAND_HZ = (2000, 3400)
HIGH_BAND_HZ = (4100, 7000)
# A band below this density holds only 16-bit quantisation noise and dither.
EMPTY_BAND_POWER = 10 * QUANTIZATION_NOISE_POWER
# The high band relative to the reference band. speechocean762's most muffled speaker has a median of -19 dB.
# Calls have about -30 dB after clipping or a short resampling filter, and -40 dB in Opus at 12 kbit/s.
MAX_NARROWBAND_LEVEL_DB = -22.0

# A line with a low cut-off passes some of the first band, and neither of the others.
LINE_PASSBAND_HZ = (2400, 3000)
LINE_STOPBANDS_HZ = ((3250, 3400), (3400, 3750))
# No recording of speechocean762 falls this far. G.711's noise limits a line's attenuation to about 25 dB.
MIN_LINE_ATTENUATION_DB = 19.0
CUTOFF_ATTENUATION_DB = 10.0
# Frames are scaled to equal power, down to this fraction of the mean power.
MIN_FRAME_POWER_FRACTION = 0.01


def is_narrowband_corpus(sources: Mapping[str, AudioSource], audio_channel: int | None = None) -> bool:
    """Return True if most recordings are at 8 kHz, or are telephone speech that is stored at a higher rate.

    At most MAX_RECORDING_COUNT are read, and unreadable ones are ignored. `audio_channel` defaults to the first.
    """
    levels_db = []
    for name in sample_evenly(list(sources), MAX_RECORDING_COUNT):
        with suppress(InputError), open_audio(sources[name], audio_channel or 0) as audio:
            levels_db.append(measure_high_band_level(audio, audio.sample_rate))
    return is_mostly_narrowband(levels_db)


def is_mostly_narrowband(levels_db: Collection[float]) -> bool:
    """Take a majority vote over results of `measure_high_band_level`, without those that are NaN."""
    narrowband_count = sum(level_db < MAX_NARROWBAND_LEVEL_DB for level_db in levels_db)
    wideband_count = sum(level_db >= MAX_NARROWBAND_LEVEL_DB for level_db in levels_db)
    return narrowband_count > wideband_count


def measure_high_band_level(audio: SampleSource, sample_rate: int) -> float:
    """Return the density of HIGH_BAND_HZ relative to that of REFERENCE_BAND_HZ, in dB.

    It is -inf if the high band is empty, and NaN if both are or the recording is shorter than a frame.
    """
    if sample_rate <= NARROWBAND_RATE:
        return -math.inf
    spectra = _compute_excerpt_spectra(audio, sample_rate, WIDEBAND_RATE)
    if not len(spectra):
        return math.nan
    high_powers = _average_band(spectra, HIGH_BAND_HZ)
    reference_powers = _average_band(spectra, REFERENCE_BAND_HZ)
    if high_powers.mean() < EMPTY_BAND_POWER:
        return math.nan if reference_powers.mean() < EMPTY_BAND_POWER else -math.inf
    reference_powers += QUANTIZATION_NOISE_POWER
    # Fricatives dominate the ratio of the means. The median ratio covers speech that has few of them.
    is_active = reference_powers >= np.median(reference_powers)
    median_ratio = np.median((high_powers / reference_powers)[is_active])
    return 10 * math.log10(max(high_powers.mean() / reference_powers.mean(), median_ratio))


def find_line_cutoff(narrowband: SampleSource) -> float | None:
    """Return the upper edge in Hz of 8 kHz speech whose band ends between about 2.5 and 3.2 kHz, or else None."""
    spectra = _compute_excerpt_spectra(narrowband, NARROWBAND_RATE, NARROWBAND_RATE)
    if not spectra.any():
        return None
    # A codec's noise follows the level of the frame, so loud vowels would mask the stop band of the other frames.
    frame_powers = _average_band(spectra, (300, NARROWBAND_RATE / 2)) + QUANTIZATION_NOISE_POWER
    spectrum = (spectra / (frame_powers + MIN_FRAME_POWER_FRACTION * frame_powers.mean())[:, None]).mean(axis=0)
    passband_power = _average_band(spectrum, LINE_PASSBAND_HZ)
    stopband_power = max(_average_band(spectrum, band_hz) for band_hz in LINE_STOPBANDS_HZ)
    if stopband_power >= passband_power / 10 ** (MIN_LINE_ATTENUATION_DB / 10):
        return None
    is_passed = spectrum[_get_bins((0, LINE_STOPBANDS_HZ[0][0]))] > passband_power / 10 ** (CUTOFF_ATTENUATION_DB / 10)
    return BIN_WIDTH_HZ * float(np.flatnonzero(is_passed)[-1])


def _compute_excerpt_spectra(audio: SampleSource, sample_rate: int, analysis_rate: int) -> np.ndarray:
    """Return power densities at `analysis_rate`, (frames, bins), of evenly spaced excerpts."""
    frame_samples = round(analysis_rate / BIN_WIDTH_HZ)
    window = np.hanning(frame_samples).astype(np.float32)
    window /= np.linalg.norm(window)
    excerpt_samples = EXCERPT_SECONDS * sample_rate
    spectra = [np.zeros((0, frame_samples // 2 + 1), np.float32)]
    for start in sample_evenly(range(0, len(audio), excerpt_samples), MAX_EXCERPT_COUNT):
        excerpt = resample_audio(audio[start : start + excerpt_samples], sample_rate, analysis_rate)
        if len(excerpt) >= frame_samples:
            frames = frames_of(excerpt, frame_samples, frame_samples)
            spectra.append(compute_power_spectra(frames * window, frame_samples))
    return np.concatenate(spectra)


def _average_band(spectra: np.ndarray, band_hz: tuple[float, float]) -> np.ndarray:
    return spectra[..., _get_bins(band_hz)].mean(axis=-1)


def _get_bins(band_hz: tuple[float, float]) -> slice:
    return slice(*(int(edge_hz / BIN_WIDTH_HZ) for edge_hz in band_hz))
