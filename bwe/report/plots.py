"""The style, helpers and display spectra that the figures share."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from bwe.audio.resampling import WIDEBAND_RATE
from bwe.dsp.framing import split_centred_frames
from bwe.dsp.stft import compute_real_fft

# One column, and both columns, of a two-column paper: 80 and 170 mm.
COLUMN_INCHES = 3.15
PAGE_INCHES = 6.7
# Consecutive colours differ in luminance, for greyscale print. Pair them with the markers or line styles.
SERIES_COLOURS = ("#000000", "#c8401e", "#56b4e9", "#1f4788", "#e69f00", "#7f7f7f")
SERIES_MARKERS = ("o", "s", "^", "D", "v", "P")
SERIES_LINE_STYLES = ("-", "--", ":", "-.", (0, (6, 2)), (0, (3, 1, 1, 1, 1, 1)))
SERIES_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "----")
# At 16 kHz, this gives a bin every 31.25 Hz.
FFT_SIZE = 512
MAGNITUDE_FLOOR = 1e-7
SPECTROGRAM_RANGE_DB = 80
# Darker is louder, as in a conventional spectrogram.
SPECTROGRAM_COLOUR_MAP = "gray_r"

_STYLE = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "figure.titlesize": 7.5,
    "axes.prop_cycle": cycler(color=SERIES_COLOURS, linestyle=SERIES_LINE_STYLES),
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "savefig.dpi": 300,
    # Publishers reject the default, Type 3 fonts.
    "pdf.fonttype": 42,
}


@contextmanager
def apply_figure_style() -> Iterator[None]:
    """Use the style for figures at their printed size. Decorate drawing functions with `@apply_figure_style()`."""
    with style.context(_STYLE, after_reset=True):
        yield


def create_panels(
    panel_count: int, max_column_count: int, panel_height_inches: float = 1.7, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """Return a figure and its panels in row-major order. It is COLUMN_INCHES wide for one column, else PAGE_INCHES."""
    column_count = min(max_column_count, panel_count)
    row_count = math.ceil(panel_count / column_count)
    width_inches = COLUMN_INCHES if column_count == 1 else PAGE_INCHES
    figure = Figure((width_inches, panel_height_inches * row_count), layout="constrained")
    panels = list(figure.subplots(row_count, column_count, squeeze=False, sharey=share_y).flat)
    for unused_panel in panels[panel_count:]:
        unused_panel.remove()
    return figure, panels[:panel_count]


def label_axes(figure: Figure, x_label: str, y_label: str) -> None:
    """Label the axes once for all panels."""
    figure.supxlabel(x_label, fontsize="medium")
    figure.supylabel(y_label, fontsize="medium")


@apply_figure_style()
def save_figures(figures: Mapping[str, Figure], output_directory: Path) -> None:
    """Write NAME.png and NAME.pdf for each figure."""
    for name, figure in figures.items():
        figure.savefig(output_directory / f"{name}.png")
        figure.set_layout_engine("none")  # the PDF reuses the layout
        figure.savefig(output_directory / f"{name}.pdf", metadata={"CreationDate": None})


def escape_mathtext(text: str) -> str:
    return text.replace("$", r"\$")


def compute_spectra_db(frames: np.ndarray, fft_size: int = FFT_SIZE) -> np.ndarray:
    """Return the Hann-windowed spectra of (frames, samples), as (frames, bins). A full-scale sine peaks at 0 dB."""
    window = np.hanning(frames.shape[1])
    magnitudes = np.abs(compute_real_fft((frames * window)[:, :fft_size], fft_size))
    return 20 * np.log10(magnitudes * 2 / window.sum() + MAGNITUDE_FLOOR)


def compute_spectrum_db(frame: np.ndarray) -> np.ndarray:
    """Return `compute_spectra_db` of one frame, (FFT_SIZE // 2 + 1,)."""
    return compute_spectra_db(frame[None])[0]


def compute_spectrogram_db(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return (bins, frames) for 20 ms frames every 5 ms. The bins are 31.25 Hz apart at any `sample_rate`."""
    frames = split_centred_frames(samples, sample_rate // 50, sample_rate // 200)
    return compute_spectra_db(frames, sample_rate * FFT_SIZE // WIDEBAND_RATE).T
