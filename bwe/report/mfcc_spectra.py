"""Figures 4, 11 and 13 of Ghai and Sinha: the spectrum that 13 MFCCs describe, over the DFT of one voiced frame."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from bwe.audio.files import read_audio
from bwe.data.datadir import AUDIO_TABLES, DataDir
from bwe.dsp.mel import hertz_to_mel
from bwe.features.mfcc import mfcc
from bwe.features.options import MfccOptions
from bwe.features.pitch import rapt
from bwe.report.plots import compute_spectrum_db, create_panels
from bwe.voice.options import VoiceChange
from bwe.voice.psts import modify_speech

TARGET_PITCH_HZ = 160
QUOTIENT_FACTOR = 0.6


class VowelExample(NamedTuple):
    """An utterance, and its voiced frame with the highest energy."""

    samples: np.ndarray
    sample_rate: int
    centre_sample: int
    pitch_hz: float


def load_vowel_example(data_directory: Path, pitch_by_utterance: Mapping[str, float]) -> VowelExample:
    """Use the utterance of median pitch, or the middle one if none is voiced."""
    sources = DataDir.read(data_directory, AUDIO_TABLES).sources()
    utterances = sorted(pitch_by_utterance, key=pitch_by_utterance.__getitem__) or list(sources)
    samples, sample_rate = read_audio(sources[utterances[len(utterances) // 2]])
    pitch_hz = rapt(samples, sample_rate)
    hop_samples = sample_rate // 200  # the 5 ms of `rapt`
    energy_window = np.hanning(sample_rate // 20)  # 50 ms
    energies = np.convolve(samples**2, energy_window, "same")[::hop_samples][: len(pitch_hz)]
    is_voiced = pitch_hz[: len(energies)] > 0
    frame_index = int((energies * is_voiced).argmax())
    return VowelExample(samples, sample_rate, frame_index * hop_samples, float(pitch_hz[frame_index]))


def draw_mfcc_spectra(adult: VowelExample, child: VowelExample) -> Figure:
    cases_by_title = {
        f"adult, {adult.pitch_hz:.0f} Hz": (adult, VoiceChange()),
        f"child, {child.pitch_hz:.0f} Hz": (child, VoiceChange()),
        f"child, median pitch to {TARGET_PITCH_HZ} Hz": (child, VoiceChange(pitch=TARGET_PITCH_HZ)),
        f"child, OQ x {QUOTIENT_FACTOR}": (child, VoiceChange(oq=QUOTIENT_FACTOR)),
        f"child, RQ x {QUOTIENT_FACTOR}": (child, VoiceChange(rq=QUOTIENT_FACTOR)),
        f"child, SQ x {QUOTIENT_FACTOR}": (child, VoiceChange(sq=QUOTIENT_FACTOR)),
    }
    figure, panels = create_panels(len(cases_by_title), 3, share_y=True)
    for panel, (title, (example, change)) in zip(panels, cases_by_title.items()):
        frame = _extract_modified_frame(example, change)
        spectrum_db = compute_spectrum_db(frame)
        frequencies_hz = np.linspace(0, example.sample_rate / 2, len(spectrum_db))
        envelope_db = _compute_mfcc_envelope(frame, example.sample_rate, frequencies_hz)
        envelope_db += np.mean(spectrum_db - envelope_db)
        panel.plot(frequencies_hz / 1000, spectrum_db, color="grey", linestyle="-", linewidth=0.4, label="DFT")
        panel.plot(
            frequencies_hz / 1000, envelope_db, color="black", linestyle="-", label="from MFCCs, at the DFT's level"
        )
        panel.set(title=title, xlabel="kHz", ylabel="dB", xlim=(0, 4))
    panels[0].legend(fontsize="small")
    return figure


def _extract_modified_frame(example: VowelExample, change: VoiceChange) -> np.ndarray:
    """Return the 25 ms around the example's centre, after `change`."""
    frame_samples = example.sample_rate // 40
    modified_samples = modify_speech(example.samples, example.sample_rate, change)
    padded_samples = np.pad(modified_samples, frame_samples // 2)
    return padded_samples[example.centre_sample : example.centre_sample + frame_samples]


def _compute_mfcc_envelope(frame: np.ndarray, sample_rate: int, frequencies_hz: np.ndarray) -> np.ndarray:
    """Evaluate the inverse DCT of the frame's MFCCs, without C0, at `frequencies_hz`. The result is in dB."""
    options = MfccOptions(cepstral_lifter=0, preemphasis_coefficient=0)
    cepstrum = mfcc(frame, sample_rate, options)[0]
    filter_count = options.num_mel_bins
    mel_fractions = hertz_to_mel(frequencies_hz) / hertz_to_mel(sample_rate / 2)
    dct_positions = (mel_fractions * (filter_count + 1) - 0.5) / filter_count
    basis = np.cos(np.pi * np.outer(dct_positions, np.arange(1, len(cepstrum))))
    return 20 / np.log(10) * np.sqrt(2 / filter_count) * (basis @ cepstrum[1:])
