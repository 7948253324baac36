"""Compare OMP and the lasso with SPAMS, one thread each, on 320-sample frames of real speech and 1000 learned atoms.

Usage: python -m benchmarks.sparse_coding DATA_DIR    (a data directory of 16 kHz speech; needs spams-bin)
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import spams
from threadpoolctl import threadpool_limits

from bwe.audio.files import read_audio
from bwe.data.datadir import DataDir
from bwe.dsp.framing import frames_of
from bwe.jobs import Jobs
from bwe.sparse.ksvd import compute_row_norms, ksvd
from bwe.sparse.lasso import lasso
from bwe.sparse.omp import Omp

UTTERANCE_COUNT = 200
FRAME_SAMPLES = 320
ATOM_COUNT = 1000
OMP_SPARSITY = 50
TRAINING_FRAME_COUNT = 20000
TEST_FRAME_COUNT = 2000
REPETITION_COUNT = 3


def read_normalised_frames(data_directory):
    """Return the non-zero frames in random order, scaled to unit norm."""
    sources = list(DataDir.read(data_directory).sources().values())[:UTTERANCE_COUNT]
    frames = np.vstack([frames_of(read_audio(source)[0], FRAME_SAMPLES, FRAME_SAMPLES) for source in sources])
    frames = np.random.default_rng(0).permutation(frames[frames.any(axis=1)])
    return frames / compute_row_norms(frames)


def run_bwe_omp(frames, atoms, order_recursive):
    return Omp(atoms, OMP_SPARSITY, order_recursive).code(frames)


# SPAMS takes columns in Fortran order, which the transposes are without a copy.
def run_spams_omp(frames, atoms):
    return spams.omp(X=frames.T, D=atoms.T, numThreads=1, L=OMP_SPARSITY, eps=0.0).T


def run_spams_lasso(frames, atoms, penalty):
    return spams.lasso(X=frames.T, D=atoms.T, numThreads=1, lambda1=penalty, mode=2).T


def measure_solver(solver, frames, atoms, penalty):
    """Return the CPU time in microseconds and the objective, ½ |residual|² + penalty |code|₁, both per frame."""
    start_seconds = time.process_time()
    codes = solver(frames, atoms)
    elapsed_seconds = time.process_time() - start_seconds
    codes = codes.astype(np.float64)
    objective = np.square(frames - codes @ atoms).sum() / 2 + penalty * abs(codes).sum()
    return 1e6 * elapsed_seconds / len(frames), objective / len(frames)


def compare_solvers(title, bwe_solver, spams_solver, frames, atoms, penalty=0):
    """Alternate between the solvers, and print the shortest time and the objective of each."""
    bwe_runs = []
    spams_runs = []
    for _ in range(REPETITION_COUNT):
        bwe_runs.append(measure_solver(bwe_solver, frames, atoms, penalty))
        spams_runs.append(measure_solver(spams_solver, frames, atoms, penalty))
    bwe_microseconds, bwe_objective = min(bwe_runs)
    spams_microseconds, spams_objective = min(spams_runs)
    timings = f"{bwe_microseconds:8.1f}{spams_microseconds:10.1f}{spams_microseconds / bwe_microseconds:8.2f}x"
    print(f"{title:32}{timings}{bwe_objective:17.7f}{spams_objective:17.7f}", flush=True)


def main(data_directory):
    frames = read_normalised_frames(data_directory)
    test_frames = frames[:TEST_FRAME_COUNT]
    training_frames = frames[TEST_FRAME_COUNT:][:TRAINING_FRAME_COUNT]
    atoms, _ = ksvd(training_frames, ATOM_COUNT, sparsity=10, iteration_count=10, jobs=Jobs(1))
    print(f"{'per frame':32}{'bwe µs':>8}{'SPAMS µs':>10}{'speed':>9}{'bwe objective':>17}{'SPAMS objective':>17}")
    for variant, order_recursive in (("order-recursive", True), ("standard", False)):
        bwe_solver = partial(run_bwe_omp, order_recursive=order_recursive)
        compare_solvers(f"OMP, {OMP_SPARSITY} atoms, {variant}", bwe_solver, run_spams_omp, test_frames, atoms)
    for penalty in (0.1, 0.05, 0.01):
        bwe_solver = partial(lasso, penalty=penalty)
        spams_solver = partial(run_spams_lasso, penalty=penalty)
        compare_solvers(f"lasso, penalty {penalty}", bwe_solver, spams_solver, test_frames, atoms, penalty)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
