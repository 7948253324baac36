"""Pitch-synchronous time scaling (PSTS), as in section 2 of Ghai and Sinha (2010).

>>> analysis = analyse(samples, 16000)
>>> outputs = [synthesise(analysis, VoiceChange(pitch=pitch_hz)) for pitch_hz in (130, 190, 250)]
"""

from dataclasses import dataclass

import numpy as np

from bwe.audio.resampling import NARROWBAND_RATE
from bwe.audio.samples import require_samples
from bwe.errors import check_input
from bwe.voice.analysis import PitchCycles, analyse_cycles
from bwe.voice.options import VoiceChange
from bwe.voice.phase_scaling import compute_target_phases, scale_glottal_phases
from bwe.voice.synthesis import resynthesise_speech


@dataclass(frozen=True, eq=False)
class Analysis:
    samples: np.ndarray
    cycles: PitchCycles | None

    @property
    def voiced(self) -> bool:
        """False for whispered, silent and very short utterances, which `synthesise` returns unchanged."""
        return self.cycles is not None


def analyse(samples: np.ndarray, sample_rate: int) -> Analysis:
    """Compute the pitch marks, LP filters and LP residual of mono `samples`."""
    check_input(
        sample_rate >= NARROWBAND_RATE,
        f"the sample rate is {sample_rate} Hz; voice analysis needs at least {NARROWBAND_RATE} Hz",
    )
    samples = require_samples(samples)
    return Analysis(samples, analyse_cycles(samples, sample_rate))


def synthesise(analysis: Analysis, change: VoiceChange) -> np.ndarray:
    """Return the modified utterance, (round(sample_count * change.duration),) float32.

    If `change` is the default or the utterance is unvoiced, the result is `analysis.samples` itself.
    """
    cycles = analysis.cycles
    if cycles is None or change == VoiceChange():
        return analysis.samples
    residual = cycles.residual
    if (change.oq, change.rq, change.sq) != (1, 1, 1):
        target_phases = np.where(cycles.is_voiced[:, None], compute_target_phases(cycles.phases, change), cycles.phases)
        residual = scale_glottal_phases(residual, cycles.sample_rate, cycles.marks, cycles.phases, target_phases)
    return resynthesise_speech(cycles, residual, change)


def modify_speech(samples: np.ndarray, sample_rate: int, change: VoiceChange) -> np.ndarray:
    """Change the pitch, duration and glottal quotients of mono `samples`, preserving the formants."""
    return synthesise(analyse(samples, sample_rate), change)
