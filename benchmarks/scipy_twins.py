"""The functions of bwe.dsp that have a SciPy equivalent, against that equivalent.

Usage: python -m benchmarks.scipy_twins

For each pair it prints the CPU time of the import and the first call in a new process that has already imported
NumPy, the CPU time of a later call, and the largest absolute difference between the results. Times are minima over
several runs.
"""

import os
import subprocess
import sys
import time
import timeit
from typing import NamedTuple

import numpy as np

PROCESS_COUNT = 3
CALL_COUNT = 30

# The inputs have the sizes that a 3 s utterance gives at 16 kHz.
SETUP = """
import numpy as np
rng = np.random.default_rng(0)
frames = rng.normal(0, 0.1, (300, 400)).astype(np.float32)
log_energies = rng.normal(size=601).astype(np.float32)
spectra = rng.exponential(size=(601, 257)).astype(np.float32)
frequencies_hz = np.fft.rfftfreq(16384, 1 / 16000)
autocorrelation = np.fft.irfft(abs(np.fft.rfft(frames.astype(float), 1024)) ** 2)[:, :19]
"""


class Implementation(NamedTuple):
    import_statement: str
    expression: str


# Name -> (bwe, SciPy)
IMPLEMENTATIONS = {
    "Kaiser band-pass": (
        Implementation(
            "from bwe.dsp.filters import design_kaiser_bandpass", "design_kaiser_bandpass(225, 3475, 8000, 195)"
        ),
        Implementation(
            "from scipy.signal import firwin",
            "firwin(195, (225, 3475), window=('kaiser', 5.65326), pass_zero=False, fs=8000)",
        ),
    ),
    "Chebyshev response": (
        Implementation(
            "from bwe.dsp.filters import compute_chebyshev_highpass_response",
            "compute_chebyshev_highpass_response(frequencies_hz, 3400, 16000, 40, 50)",
        ),
        Implementation(
            "from scipy.signal import cheby2, freqz_sos",
            "abs(freqz_sos(cheby2(40, 50, 3400, 'highpass', output='sos', fs=16000), frequencies_hz, fs=16000)[1])**2",
        ),
    ),
    "pre-emphasis": (
        Implementation("from bwe.dsp.filters import apply_preemphasis", "apply_preemphasis(frames.ravel(), 0.97)"),
        Implementation("from scipy.signal import lfilter", "lfilter([1, -0.97], [1], frames.ravel())"),
    ),
    "running mean, 1-D": (
        Implementation("from bwe.dsp.filters import compute_running_mean", "compute_running_mean(log_energies, 13)"),
        Implementation("from scipy.ndimage import uniform_filter1d", "uniform_filter1d(log_energies, 13)"),
    ),
    "running mean, 2-D": (
        Implementation("from bwe.dsp.filters import compute_running_mean", "compute_running_mean(spectra, 13)"),
        Implementation("from scipy.ndimage import uniform_filter1d", "uniform_filter1d(spectra, 13)"),
    ),
    "real FFT": (
        Implementation("from bwe.dsp.stft import compute_real_fft", "compute_real_fft(frames, 512)"),
        Implementation("from scipy.fft import rfft", "rfft(frames, 512)"),
    ),
    "Levinson-Durbin": (
        Implementation("from bwe.dsp.lpc import solve_levinson", "solve_levinson(autocorrelation)[0][:, 1:]"),
        Implementation(
            "from scipy.linalg import solve_toeplitz",
            "np.array([solve_toeplitz(row[:-1], -row[1:]) for row in autocorrelation])",
        ),
    ),
}


def time_first_call(implementation):
    """Return the CPU seconds of the import and the first call in a new process."""
    lines = ["import time", SETUP, "start = time.process_time()", *implementation, "print(time.process_time() - start)"]
    command = [sys.executable, "-c", "\n".join(lines)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return min(float(subprocess.check_output(command, env=environment)) for _ in range(PROCESS_COUNT))


def time_later_call(implementation):
    """Return the CPU seconds of one call after the first, and its result."""
    namespace = {}
    exec(SETUP + implementation.import_statement, namespace)
    result = eval(implementation.expression, namespace)
    timer = timeit.Timer(implementation.expression, timer=time.thread_time, globals=namespace)
    return min(timer.repeat(CALL_COUNT, number=1)), result


def main():
    print("function\tfirst_bwe_ms\tfirst_scipy_ms\tcall_bwe_ms\tcall_scipy_ms\tmax_difference")
    for name, (bwe_implementation, scipy_implementation) in IMPLEMENTATIONS.items():
        # These calls also fill the kernel cache, so that the new processes compile nothing.
        bwe_seconds, bwe_result = time_later_call(bwe_implementation)
        scipy_seconds, scipy_result = time_later_call(scipy_implementation)
        print(
            name,
            f"{1000 * time_first_call(bwe_implementation):.0f}",
            f"{1000 * time_first_call(scipy_implementation):.0f}",
            f"{1000 * bwe_seconds:.3f}",
            f"{1000 * scipy_seconds:.3f}",
            f"{np.abs(bwe_result - scipy_result).max():.1e}",
            sep="\t",
            flush=True,
        )


if __name__ == "__main__":
    main()
