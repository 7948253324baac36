"""Helpers for tests that run the shell scripts or need small inputs."""

import os
import subprocess
import sys
from pathlib import Path

# As the bwe command does: results differ in the last digit with the number of BLAS threads.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import numpy as np
import soundfile

ROOT = Path(__file__).resolve().parents[2]
ENV = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run_script(name, *arguments, status=0, **options):
    """Run a script of the project, check its exit status, and return its output."""
    command = [str(ROOT / name), *map(str, arguments)]
    process = subprocess.run(command, env=ENV, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert process.returncode == status, process.stdout[-3000:]
    assert "Traceback" not in process.stdout
    return process.stdout


def write_files(directory, **files):
    """Write text files; `wav_scp` stands for wav.scp."""
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name.replace("_scp", ".scp").replace("_txt", ".txt")).write_bytes(text.encode())
    return directory


def write_noise(path, seconds=0.5, rate=16000, seed=0, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).normal(0, 0.05, (round(seconds * rate), channels)), rate)
    return path


def write_noise_data_dir(directory, names=("a-1", "a-2", "b-1"), rate=16000):
    files = {
        name: write_noise(directory / "audio" / f"{index}.wav", rate=rate, seed=index)
        for index, name in enumerate(names)
    }
    return write_files(
        directory,
        wav_scp="".join(f"{name} {path}\n" for name, path in files.items()),
        utt2spk="".join(f"{name} {name[0]}\n" for name in names),
        text="".join(f"{name} ONE TWO\n" for name in names),
    )
