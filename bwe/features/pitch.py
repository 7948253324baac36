"""Pitch and voicing by RAPT (Talkin 1995).

Peaks of the normalised cross-correlation function (NCCF) are the candidates, and dynamic programming selects among
them. The analysis runs at 8 kHz, so all lengths and lags are in samples at that rate.
"""

import numpy as np

from bwe.audio.resampling import NARROWBAND_RATE, resample_audio
from bwe.audio.samples import require_samples
from bwe.dsp.hum import subtract_hum
from bwe.dsp.lpc import solve_levinson
from bwe.errors import check_input
from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, broadcast_scalar, load_vector, reduce_sum

NCCF_WINDOW_SAMPLES = 96
MOVING_AVERAGE_SAMPLES = 161
# Spectral stationarity is measured between two windows whose centres are STATIONARITY_GAP_SAMPLES apart.
STATIONARITY_WINDOW_SAMPLES = 256
STATIONARITY_GAP_SAMPLES = 160
STATIONARITY_LPC_ORDER = 10
STATIONARITY_PREEMPHASIS = 0.4
# The NCCF is reduced by 30% in a frame that has this fraction of the 98th percentile of the frame energies.
RELATIVE_ENERGY_FLOOR = 1e-3
# The track without mains hum is used only if the hum moves the median pitch by more than this fraction.
MAX_HUM_BIAS = 0.07

CANDIDATE_COUNT = 8
# A candidate's NCCF exceeds this fraction of the frame's maximum.
CANDIDATE_THRESHOLD = 0.3
UNVOICED_STATE = CANDIDATE_COUNT
INFINITE_COST = 1e30

# The costs are for frames that are REFERENCE_HOP_SECONDS apart.
REFERENCE_HOP_SECONDS = 0.01
LAG_WEIGHT = 0.3
FREQUENCY_WEIGHT = 0.02
DOUBLING_COST = 0.35
TRANSITION_COST = 0.005
AMPLITUDE_WEIGHT = 0.5
SPECTRUM_WEIGHT = 0.5


def rapt(
    samples: np.ndarray,
    sample_rate: int,
    hop_seconds: float = 0.005,
    min_pitch_hz: float = 60.0,
    max_pitch_hz: float = 600.0,
) -> np.ndarray:
    """Return the pitch in Hz, (frames,) float64, with 0 where unvoiced. Frame i is centred at i * hop_seconds."""
    samples = require_samples(samples)
    check_input(
        20 <= min_pitch_hz < max_pitch_hz <= 1000,
        f"the pitch range must lie within 20-1000 Hz, not {min_pitch_hz:g}-{max_pitch_hz:g}",
    )
    input_hop_samples = round(hop_seconds * sample_rate)
    check_input(input_hop_samples >= 1, f"a pitch hop of {hop_seconds:g} s is less than one sample; increase it")
    frame_count = len(samples) // input_hop_samples + 1
    decimated = resample_audio(samples, sample_rate, NARROWBAND_RATE)
    if not decimated.any():
        return np.zeros(frame_count)

    hop_samples = input_hop_samples * NARROWBAND_RATE / sample_rate  # may be fractional
    min_lag = int(NARROWBAND_RATE / max_pitch_hz)
    max_lag = int(NARROWBAND_RATE / min_pitch_hz) + 1
    padding_samples = max_lag + STATIONARITY_WINDOW_SAMPLES + STATIONARITY_GAP_SAMPLES + int(hop_samples)
    # Peak normalisation keeps the products of energies within the range of float32.
    normalised = decimated / np.abs(decimated).max()
    signal = _subtract_moving_average(np.pad(normalised, padding_samples, "edge"))
    frame_centres = padding_samples + np.rint(np.arange(frame_count) * hop_samples).astype(np.int64)

    cost_scale = REFERENCE_HOP_SECONDS * sample_rate / input_hop_samples

    def track_pitch() -> np.ndarray:
        best_lags = _track_lags(signal, frame_centres, hop_samples, min_lag, max_lag, cost_scale)
        pitch_hz = np.clip(NARROWBAND_RATE / np.maximum(best_lags, 1), min_pitch_hz, max_pitch_hz)
        return np.where(best_lags > 0, pitch_hz, 0)

    pitch_hz = track_pitch()
    # The NCCF does not depend on the level, so mains hum can make the pauses voiced and outvote the speech.
    if pitch_hz.any() and subtract_hum(signal[padding_samples:-padding_samples], NARROWBAND_RATE):
        hum_free_pitch_hz = track_pitch()
        if not _have_similar_medians(pitch_hz, hum_free_pitch_hz):
            return hum_free_pitch_hz
    return pitch_hz


def _have_similar_medians(pitch_hz: np.ndarray, other_pitch_hz: np.ndarray) -> bool:
    if not other_pitch_hz.any():
        return False
    ratio = np.median(pitch_hz[pitch_hz > 0]) / np.median(other_pitch_hz[other_pitch_hz > 0])
    return bool(abs(ratio - 1) <= MAX_HUM_BIAS)


def _track_lags(
    signal: np.ndarray, frame_centres: np.ndarray, hop_samples: float, min_lag: int, max_lag: int, cost_scale: float
) -> np.ndarray:
    """Return each frame's pitch period in samples, or 0 where unvoiced. `cost_scale` multiplies transition costs."""
    energies = _compute_window_energies(signal)
    percentile_98_energy = np.sort(energies[frame_centres - NCCF_WINDOW_SAMPLES // 2])[len(frame_centres) * 49 // 50]
    energy_floor = np.float32(RELATIVE_ENERGY_FLOOR * percentile_98_energy + 1e-9)
    lags, peaks = _find_candidates(signal[None], energies, frame_centres, min_lag, max_lag, energy_floor)

    onset_costs, offset_costs = _compute_voicing_costs(signal, frame_centres - int(hop_samples / 2))
    frequency_weight = FREQUENCY_WEIGHT / REFERENCE_HOP_SECONDS * cost_scale
    return _find_best_path(lags, peaks, cost_scale * onset_costs, cost_scale * offset_costs, frequency_weight, max_lag)


def _compute_voicing_costs(signal: np.ndarray, boundaries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the cost of a voicing onset, and of an offset, at each sample index in `boundaries`.

    Both are low where the spectrum changes. A rising level favours an onset, and a falling level an offset.
    """
    window = np.hanning(STATIONARITY_WINDOW_SAMPLES).astype(np.float32)
    half_gap = STATIONARITY_GAP_SAMPLES // 2
    # The window after one boundary is usually the window before a later one, so analyse each only once.
    centres, window_indices = np.unique(
        np.concatenate([boundaries - half_gap, boundaries + half_gap]), return_inverse=True
    )
    before, after = window_indices.reshape(2, -1)
    autocorrelation, amplitudes = _analyse_windows(signal, centres - STATIONARITY_WINDOW_SAMPLES // 2, window)
    inverse_filters, error_energies = solve_levinson(autocorrelation)
    residual_energies = _compute_residual_energies(inverse_filters[before], autocorrelation[after])
    itakura_distortion = residual_energies / error_energies[after]
    stationarity_costs = TRANSITION_COST + SPECTRUM_WEIGHT * 0.2 / (np.maximum(itakura_distortion, 1) - 0.8)
    amplitude_ratios = amplitudes[after] / amplitudes[before]
    onset_costs = stationarity_costs + AMPLITUDE_WEIGHT / amplitude_ratios
    offset_costs = stationarity_costs + AMPLITUDE_WEIGHT * amplitude_ratios
    return onset_costs, offset_costs


@compile_kernel
def _subtract_moving_average(signal: np.ndarray) -> np.ndarray:
    """Remove DC offset and rumble. The output is 0 where the window does not fit."""
    output = np.zeros(len(signal), np.float32)
    radius = MOVING_AVERAGE_SAMPLES // 2
    total = 0.0
    for index in range(len(signal)):
        total += signal[index]
        if index >= 2 * radius:
            output[index - radius] = signal[index - radius] - total / MOVING_AVERAGE_SAMPLES
            total -= signal[index - 2 * radius]
    return output


@compile_kernel
def _compute_window_energies(signal: np.ndarray) -> np.ndarray:
    """Return the energy of the NCCF window that starts at each sample."""
    energies = np.zeros(len(signal), np.float32)
    total = 0.0
    for index in range(len(signal) - 1, -1, -1):
        total += np.float64(signal[index]) ** 2
        if index + NCCF_WINDOW_SAMPLES < len(signal):
            total -= np.float64(signal[index + NCCF_WINDOW_SAMPLES]) ** 2
        energies[index] = max(total, 0.0)
    return energies


@compile_kernel
def _find_candidates(
    signal: np.ndarray, energies: np.ndarray, frame_centres: np.ndarray, min_lag: int, max_lag: int, energy_floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the lags and values of each frame's best NCCF peaks, both (frames, CANDIDATE_COUNT).

    `signal` is (1, samples), as vector loads require. Unused entries are 0.
    """
    lags = np.zeros((len(frame_centres), CANDIDATE_COUNT))
    peaks = np.zeros((len(frame_centres), CANDIDATE_COUNT))
    nccf = np.zeros(max_lag + 2, np.float32)
    candidate_scores = np.zeros(CANDIDATE_COUNT)
    for frame in range(len(frame_centres)):
        max_nccf = np.float32(0)
        for lag in range(min_lag - 1, max_lag + 2):
            start = frame_centres[frame] - (NCCF_WINDOW_SAMPLES + lag) // 2
            total = broadcast_scalar(0)
            for index in range(start, start + NCCF_WINDOW_SAMPLES, LANES):
                total += load_vector(signal, 0, index) * load_vector(signal, 0, index + lag)
            energy_product = energies[np.uint64(start)] * energies[np.uint64(start + lag)]
            nccf[lag] = reduce_sum(total) / np.sqrt(energy_product + energy_floor * energy_floor)
            max_nccf = max(max_nccf, nccf[lag])

        candidate_scores[:] = 0
        for lag in range(min_lag, max_lag + 1):
            left = nccf[lag - 1]
            centre = nccf[lag]
            right = nccf[lag + 1]
            if centre > CANDIDATE_THRESHOLD * max_nccf and centre > left and centre >= right:
                # Parabolic interpolation of the peak
                lag_fraction = 0.5 * (left - right) / (left - 2 * centre + right)
                peak = min(centre - 0.25 * (left - right) * lag_fraction, 1.0)
                score = peak * (1 - LAG_WEIGHT * lag / max_lag)
                worst_index = 0
                for candidate_index in range(CANDIDATE_COUNT):
                    if candidate_scores[candidate_index] < candidate_scores[worst_index]:
                        worst_index = candidate_index
                if score > candidate_scores[worst_index]:
                    candidate_scores[worst_index] = score
                    lags[frame, worst_index] = lag + lag_fraction
                    peaks[frame, worst_index] = peak
    return lags, peaks


@compile_kernel
def _analyse_windows(signal: np.ndarray, starts: np.ndarray, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each window's autocorrelation after pre-emphasis, (windows, order + 1), and its norm before it."""
    autocorrelation = np.zeros((len(starts), STATIONARITY_LPC_ORDER + 1))
    amplitudes = np.zeros(len(starts))
    frame = np.zeros(STATIONARITY_WINDOW_SAMPLES + STATIONARITY_LPC_ORDER, np.float32)
    for row in range(len(starts)):
        current = signal[starts[row] :]
        previous = signal[starts[row] - 1 :]
        energy = np.float32(1e-9)
        for index in range(STATIONARITY_WINDOW_SAMPLES):
            frame[index] = (current[index] - np.float32(STATIONARITY_PREEMPHASIS) * previous[index]) * window[index]
            energy += (current[index] * window[index]) ** 2
        amplitudes[row] = np.sqrt(energy)
        for lag in range(STATIONARITY_LPC_ORDER + 1):
            total = np.float32(0)
            for index in range(STATIONARITY_WINDOW_SAMPLES):
                total += frame[index] * frame[np.uint64(index + lag)]
            autocorrelation[row, lag] = total
        # White noise correction keeps the normal equations well conditioned.
        autocorrelation[row, 0] = autocorrelation[row, 0] * 1.001 + 1e-9
    return autocorrelation, amplitudes


@compile_kernel
def _compute_residual_energies(inverse_filters: np.ndarray, autocorrelation: np.ndarray) -> np.ndarray:
    """Return a' R a for each row, with a its inverse filter and R the Toeplitz matrix of its autocorrelation."""
    energies = np.zeros(len(autocorrelation))
    for row in range(len(autocorrelation)):
        total = 0.0
        for i in range(STATIONARITY_LPC_ORDER + 1):
            for j in range(STATIONARITY_LPC_ORDER + 1):
                total += inverse_filters[row, i] * inverse_filters[row, j] * autocorrelation[row, abs(i - j)]
        energies[row] = total
    return energies


@compile_kernel
def _find_best_path(
    lags: np.ndarray,
    peaks: np.ndarray,
    onset_costs: np.ndarray,
    offset_costs: np.ndarray,
    frequency_weight: float,
    max_lag: int,
) -> np.ndarray:
    """Return each frame's lag on the lowest-cost path, or 0 where unvoiced.

    The states of a frame are its candidates, then UNVOICED_STATE.
    """
    frame_count = len(lags)
    backpointers = np.zeros((frame_count, CANDIDATE_COUNT + 1), np.uint8)
    # The two rows alternate between the current and the previous frame.
    costs = np.zeros((2, CANDIDATE_COUNT + 1))
    log_lags = np.zeros((2, CANDIDATE_COUNT))
    costs[1, :UNVOICED_STATE] = INFINITE_COST
    for frame in range(frame_count):
        current = frame & 1
        previous = 1 - current
        max_peak = 0.0
        for state in range(CANDIDATE_COUNT):
            costs[current, state] = INFINITE_COST
            if lags[frame, state] > 0:
                log_lags[current, state] = np.log(lags[frame, state])
                best_cost = costs[previous, UNVOICED_STATE] + onset_costs[frame]
                best_predecessor = UNVOICED_STATE
                for predecessor in range(CANDIDATE_COUNT):
                    log_ratio = abs(log_lags[current, state] - log_lags[previous, predecessor])
                    jump_cost = min(log_ratio, DOUBLING_COST + abs(log_ratio - np.log(2.0)))
                    cost = costs[previous, predecessor] + frequency_weight * jump_cost
                    if cost < best_cost:
                        best_cost = cost
                        best_predecessor = predecessor
                score = peaks[frame, state] * (1 - LAG_WEIGHT * lags[frame, state] / max_lag)
                costs[current, state] = best_cost + 1 - score
                backpointers[frame, state] = best_predecessor
                max_peak = max(max_peak, peaks[frame, state])

        best_cost = costs[previous, UNVOICED_STATE]
        best_predecessor = UNVOICED_STATE
        for predecessor in range(CANDIDATE_COUNT):
            cost = costs[previous, predecessor] + offset_costs[frame]
            if cost < best_cost:
                best_cost = cost
                best_predecessor = predecessor
        costs[current, UNVOICED_STATE] = best_cost + max_peak
        backpointers[frame, UNVOICED_STATE] = best_predecessor

    last = (frame_count - 1) & 1
    state = UNVOICED_STATE
    for candidate in range(CANDIDATE_COUNT):
        if costs[last, candidate] < costs[last, state]:
            state = candidate
    best_lags = np.zeros(frame_count)
    for frame in range(frame_count - 1, -1, -1):
        if state != UNVOICED_STATE:
            best_lags[frame] = lags[frame, state]
        state = backpointers[frame, state]
    return best_lags
