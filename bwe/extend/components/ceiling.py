"""An upper bound on the high band's level, for input unlike the speech that an extender was trained on."""

import numpy as np

from bwe.audio.channel_names import TELEPHONE_BAND_HZ
from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE
from bwe.dsp.framing import frames_of
from bwe.extend.components.frames import BIN_FREQUENCIES_HZ, POWER_FLOOR

# The true high band of speechocean762's training speech exceeds each limit in about 0.1% of frames, or fewer.
# Above the frame's geometric mean density, which a tone does not raise.
FRAME_GEOMETRIC_DB = 35.0
# Above the largest geometric mean density in the context. Limits the onset of a tone, and narrow bands of noise.
CONTEXT_GEOMETRIC_DB = 15.0
# Above the largest arithmetic mean density in the context. Limits clicks and broadband noise.
CONTEXT_ARITHMETIC_DB = 6.0
# To each side. A fricative's low band is weak, so its level is compared with the neighbouring vowels.
CONTEXT_SECONDS = 0.5

_LOW_BAND_BINS = slice(0, int(np.searchsorted(BIN_FREQUENCIES_HZ, NARROWBAND_RATE / 2)))
_TELEPHONE_BAND_BINS = slice(*np.searchsorted(BIN_FREQUENCIES_HZ, TELEPHONE_BAND_HZ))


def compute_ceiling(spectrogram: np.ndarray, hop_samples: int) -> np.ndarray:
    """Return the limit on the high band's mean power density, (frames,), from the input's `spectrogram`."""
    geometric_mean = np.exp(np.log(spectrogram[:, _TELEPHONE_BAND_BINS] + np.float32(POWER_FLOOR)).mean(axis=1))
    arithmetic_mean = spectrogram[:, _LOW_BAND_BINS].mean(axis=1) + np.float32(POWER_FLOOR)
    radius_frames = round(CONTEXT_SECONDS * WIDEBAND_RATE / hop_samples)
    return np.minimum.reduce(
        [
            10 ** (FRAME_GEOMETRIC_DB / 10) * geometric_mean,
            10 ** (CONTEXT_GEOMETRIC_DB / 10) * _compute_running_max(geometric_mean, radius_frames),
            10 ** (CONTEXT_ARITHMETIC_DB / 10) * _compute_running_max(arithmetic_mean, radius_frames),
        ]
    )


def _compute_running_max(values: np.ndarray, radius: int) -> np.ndarray:
    return frames_of(np.pad(values, radius), 2 * radius + 1, 1).max(axis=1)
