"""Start-up time of short commands, and what numba's public cache would add to those that load a kernel.

Usage: python -m benchmarks.startup
"""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import time_command
from tests.support.commands import write_noise

RUN_COUNT = 15
WITH_PUBLIC_CACHE = """
import numba.core.caching, bwe.runtime.jit, bwe.cli.main
bwe.runtime.jit._KernelCache = numba.core.caching.FunctionCache
bwe.cli.main.main()
"""


def measure_median_seconds(*command):
    time_command(*command)  # fills the kernel and bytecode caches
    return statistics.median(time_command(*command)[0] for _ in range(RUN_COUNT))


def main():
    with tempfile.TemporaryDirectory() as directory:
        input_path = write_noise(Path(directory, "call.wav"), 5, 8000)
        commands = {
            "bwe --help": ("bwe", "--help"),
            "bwe extend": ("bwe", "extend", input_path, Path(directory, "wide.wav")),
            "bwe analyze": ("bwe", "analyze", input_path),
            "bwe analyze, with numba's public cache": (sys.executable, "-c", WITH_PUBLIC_CACHE, "analyze", input_path),
        }
        for title, command in commands.items():
            print(f"{title:40}{measure_median_seconds(*command):6.3f} s")


if __name__ == "__main__":
    main()
