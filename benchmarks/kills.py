"""Kill twenty runs of the demo at seeded random times. Each must resume to the tables of an uninterrupted run.

Usage: python -m benchmarks.kills [OPTIONS OF THE DEMO]
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from tests.support.commands import run_script
from tests.support.interruptions import DEMO, read_result_tables, start_demo

KILL_COUNT = 20


def run_uninterrupted(options):
    """Return the duration in seconds, and the result tables."""
    with tempfile.TemporaryDirectory() as directory:
        start_time = time.monotonic()
        run_script(DEMO, "--work", directory, *options)
        return time.monotonic() - start_time, read_result_tables(Path(directory))


def main(options):
    run_uninterrupted(options)  # compiles the kernels
    total_seconds, expected_tables = run_uninterrupted(options)
    print(f"an uninterrupted run takes {total_seconds:.1f} s", flush=True)
    generator = random.Random(0)
    matches = []
    while len(matches) < KILL_COUNT:
        delay_seconds = generator.uniform(0, total_seconds)
        with tempfile.TemporaryDirectory() as directory:
            work_directory = Path(directory)
            with start_demo(work_directory, *options) as process:
                time.sleep(delay_seconds)
            if process.returncode == 0:  # it finished before the signal
                continue
            log_paths = work_directory.glob("log/stage*.log")
            stage = max((int(path.stem.removeprefix("stage")) for path in log_paths), default=0)
            run_script(DEMO, "--work", work_directory, *options)
            matches.append(read_result_tables(work_directory) == expected_tables)
        outcome = "same" if matches[-1] else "DIFFERENT"
        print(f"killed at {delay_seconds:5.1f} s, in stage {stage:2}: {outcome}", flush=True)
    print(f"{sum(matches)} of {KILL_COUNT} resumed to the same wer.tsv and quality.tsv")
    sys.exit(not all(matches))


if __name__ == "__main__":
    main(sys.argv[1:])
