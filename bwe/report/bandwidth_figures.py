"""Figures 2 and 3 of Sreeram and Sinha, and spectrograms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import fft

from bwe.audio.files import read_audio
from bwe.audio.resampling import WIDEBAND_RATE, resample_audio
from bwe.data.datadir import AudioSource
from bwe.dsp.framing import frames_of
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.features.pitch import rapt
from bwe.report.examples import select_example_conditions, select_example_sources
from bwe.report.grid import Role, RowGroup
from bwe.report.plots import (
    FFT_SIZE,
    SPECTROGRAM_COLOUR_MAP,
    SPECTROGRAM_RANGE_DB,
    apply_figure_style,
    compute_spectra_db,
    compute_spectrogram_db,
    compute_spectrum_db,
    create_panels,
    escape_mathtext,
    label_axes,
)

FRAME_SAMPLES = 320
HOP_SAMPLES = 80
NYQUIST_KHZ = WIDEBAND_RATE / 2000
FIRST_HIGH_BAND_BIN = FFT_SIZE // 4  # 4 kHz
# Cepstral coefficients retained in a smoothed spectrum.
SMOOTHING_COEFFICIENT_COUNT = 24
CANDIDATE_UTTERANCE_COUNT = 5
GAIN_RULE_TITLES = {"dcdl": "dcdl (gain from 0-4 kHz)", "dcdl_edge": "dcdl_edge (gain from the band edge)"}


class _UnvoicedFrame(NamedTuple):
    high_band_level_db: float
    start_sample: int


class _Example(NamedTuple):
    utterance: str
    samples_by_condition: dict[str, np.ndarray]  # at 16 kHz
    frame: _UnvoicedFrame


@apply_figure_style()
def draw_figures(layout: ExperimentLayout, group: RowGroup) -> dict[str, Figure]:
    """Return the figures by name. Those that compare with the wideband original need its row."""
    key_rows = group.select_rows(Role.WIDEBAND, Role.BASELINE, Role.METHOD, Role.BOUND)
    if not key_rows:
        return {}
    example = _choose_example(layout, select_example_conditions(replace(group, rows=key_rows)))
    figures = {"spectrograms": _draw_spectrograms(example)}
    names = example.samples_by_condition
    if "wb" not in names:
        return figures
    if gain_rule_titles := {name: title for name, title in GAIN_RULE_TITLES.items() if name in names}:
        figures["gain_rules"] = _draw_frame_spectra(example, gain_rule_titles)
    if extender_titles := {name: name for name in names if name not in ("wb", "nbi", "dcdl")}:
        figures["extenders"] = _draw_frame_spectra(example, extender_titles)
    return figures


def _choose_example(layout: ExperimentLayout, conditions: Sequence[Condition]) -> _Example:
    """Return the candidate whose unvoiced frame has the median level, which is neither the best nor the worst case."""
    sources_by_utterance = select_example_sources(layout, conditions, CANDIDATE_UTTERANCE_COUNT)
    frames = {
        utterance: _find_strongest_unvoiced_frame(_read_wideband_samples(sources[conditions[0]]))
        for utterance, sources in sources_by_utterance.items()
    }
    utterance = sorted(frames, key=frames.__getitem__)[len(frames) // 2]
    samples_by_condition = {
        condition.name: _read_wideband_samples(source) for condition, source in sources_by_utterance[utterance].items()
    }
    return _Example(utterance, samples_by_condition, frames[utterance])


def _read_wideband_samples(source: AudioSource) -> np.ndarray:
    return resample_audio(*read_audio(source), WIDEBAND_RATE)


def _find_strongest_unvoiced_frame(samples: np.ndarray) -> _UnvoicedFrame:
    """Return the unvoiced frame of 16 kHz `samples` with the highest mean level above 4 kHz."""
    spectra_db = compute_spectra_db(frames_of(np.pad(samples, (0, FRAME_SAMPLES)), FRAME_SAMPLES, HOP_SAMPLES))
    is_voiced = np.pad(rapt(samples, WIDEBAND_RATE, HOP_SAMPLES / WIDEBAND_RATE) > 0, (0, FRAME_SAMPLES))
    # Pitch frames are centred on the multiples of the hop, and these frames start there.
    centre_offset = FRAME_SAMPLES // 2 // HOP_SAMPLES
    is_frame_voiced = is_voiced[centre_offset : centre_offset + len(spectra_db)]
    levels_db = np.where(is_frame_voiced, -np.inf, spectra_db[:, FIRST_HIGH_BAND_BIN:].mean(axis=1))
    return _UnvoicedFrame(float(levels_db.max()), int(levels_db.argmax()) * HOP_SAMPLES)


def _draw_frame_spectra(example: _Example, title_by_extender: Mapping[str, str]) -> Figure:
    """Draw a panel for each extender, with its spectrum of the example frame over those of `wb` and `nbi`."""
    start_sample = example.frame.start_sample
    figure, panels = create_panels(len(title_by_extender), 3, share_y=True)
    for panel, (extender, title) in zip(panels, title_by_extender.items()):
        curves = [("wb", "original", "C0", "-"), ("nbi", "interpolated", "C5", ":"), (extender, "extended", "C1", "--")]
        for name, label, colour, line_style in curves:
            if name not in example.samples_by_condition:
                continue
            padded_samples = np.pad(example.samples_by_condition[name], (0, FRAME_SAMPLES))
            spectrum_db = compute_spectrum_db(padded_samples[start_sample : start_sample + FRAME_SAMPLES])
            frequencies_khz = np.linspace(0, NYQUIST_KHZ, len(spectrum_db))
            panel.plot(frequencies_khz, spectrum_db, color=colour, linestyle="-", alpha=0.25, linewidth=0.3)
            panel.plot(frequencies_khz, _smooth_spectrum(spectrum_db), color=colour, linestyle=line_style, label=label)
        panel.set(title=escape_mathtext(title), xlim=(0, NYQUIST_KHZ))
    label_axes(figure, "frequency (kHz)", "level (dB)")
    start_seconds = start_sample / WIDEBAND_RATE
    legend_title = escape_mathtext(f"An unvoiced frame of {example.utterance}, at {start_seconds:.2f} s")
    figure.legend(*panels[0].get_legend_handles_labels(), title=legend_title, loc="outside upper center", ncols=3)
    return figure


def _smooth_spectrum(spectrum_db: np.ndarray) -> np.ndarray:
    cepstrum = fft.dct(spectrum_db, type=1)
    cepstrum[SMOOTHING_COEFFICIENT_COUNT:] = 0
    return fft.idct(cepstrum, type=1)


def _draw_spectrograms(example: _Example) -> Figure:
    figure, panels = create_panels(len(example.samples_by_condition), 3, 1.3, share_y=True)
    peak_db = compute_spectrogram_db(next(iter(example.samples_by_condition.values())), WIDEBAND_RATE).max()
    for panel, (name, samples) in zip(panels, example.samples_by_condition.items()):
        image = panel.imshow(
            compute_spectrogram_db(samples, WIDEBAND_RATE) - peak_db,
            cmap=SPECTROGRAM_COLOUR_MAP,
            vmin=-SPECTROGRAM_RANGE_DB,
            vmax=0,
            origin="lower",
            aspect="auto",
            extent=(0, len(samples) / WIDEBAND_RATE, 0, NYQUIST_KHZ),
        )
        panel.set(title=escape_mathtext(name), yticks=np.linspace(0, NYQUIST_KHZ, 5))
    figure.colorbar(image, ax=panels, label="level (dB)", fraction=0.02, pad=0.01, aspect=30)
    label_axes(figure, "time (s)", "frequency (kHz)")
    figure.suptitle(escape_mathtext(f"Utterance {example.utterance}"))
    return figure
