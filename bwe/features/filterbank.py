"""HTK's mel filter bank, with its frequency warp for vocal tract length normalisation (VTLN)."""

from functools import lru_cache

import numpy as np

from bwe.dsp.mel import build_triangular_filters, hertz_to_mel, mel_to_hertz
from bwe.errors import check_input
from bwe.features.options import MfccOptions

MIN_WARP = 0.5
MAX_WARP = 2
# The default of --vtln-high, as a fraction of the filter bank's upper edge.
VTLN_HIGH_FRACTION = 0.8


def get_filterbank_edges(sample_rate: int, options: MfccOptions) -> tuple[float, float]:
    """Return the lower and upper edge of the filter bank in Hz."""
    nyquist_hz = sample_rate / 2
    low_hz = options.low_freq
    high_hz = options.high_freq if options.high_freq > 0 else nyquist_hz + options.high_freq
    check_input(
        low_hz < high_hz <= nyquist_hz,
        f"--low-freq and --high-freq give {low_hz:g}-{high_hz:g} Hz, "
        f"but {sample_rate} Hz audio needs a range within 0-{nyquist_hz:g} Hz",
    )
    return low_hz, high_hz


def warp_frequencies(
    frequencies_hz: np.ndarray, warp: float, edges_hz: tuple[float, float], cutoffs_hz: tuple[float, float]
) -> np.ndarray:
    """Apply HTK's piecewise-linear warp: a slope of 1 / `warp` between the cut-offs, with both edges fixed.

    A `warp` below 1 moves the filters up in frequency, which suits children.
    """
    low_edge, high_edge = edges_hz
    low_knot, high_knot = (cutoff * 2 * warp / (1 + warp) for cutoff in cutoffs_hz)
    input_knots = [low_edge, low_knot, high_knot, high_edge]
    output_knots = [low_edge, low_knot / warp, high_knot / warp, high_edge]
    check_input(
        min(np.diff(input_knots)) > 0 and min(np.diff(output_knots)) > 0,
        f"warp {warp:g} moves a cut-off outside {low_edge:g}-{high_edge:g} Hz; raise --vtln-low or lower --vtln-high",
    )
    return np.interp(frequencies_hz, input_knots, output_knots)


@lru_cache(256)
def build_mel_filterbank(sample_rate: int, fft_size: int, options: MfccOptions, warp: float = 1.0) -> np.ndarray:
    """Return filters that are triangular on the mel scale, (fft_size // 2 + 1, num_mel_bins) float32."""
    low_hz, high_hz = get_filterbank_edges(sample_rate, options)
    knots_mel = np.linspace(hertz_to_mel(low_hz), hertz_to_mel(high_hz), options.num_mel_bins + 2)
    if warp != 1:
        check_input(MIN_WARP <= warp <= MAX_WARP, f"warp {warp:g} is outside {MIN_WARP} to {MAX_WARP}")
        cutoffs_hz = (options.vtln_low, options.vtln_high or VTLN_HIGH_FRACTION * high_hz)
        knots_mel = hertz_to_mel(warp_frequencies(mel_to_hertz(knots_mel), warp, (low_hz, high_hz), cutoffs_hz))
    bin_indices = np.arange(fft_size // 2 + 1)
    filters = build_triangular_filters(hertz_to_mel(bin_indices * sample_rate / fft_size), knots_mel)
    # HTK excludes the bin nearest to each edge.
    low_edge_bin = int(low_hz * fft_size / sample_rate + 0.5)
    high_edge_bin = int(high_hz * fft_size / sample_rate + 0.5)
    filters[: low_edge_bin + 1] = 0
    filters[high_edge_bin:] = 0
    return filters.astype(np.float32)
