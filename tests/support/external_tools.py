"""Kaldi's programs, found in KALDI_BIN or on PATH, and NIST's sclite.

A test that lacks one is skipped, or fails if BWE_REQUIRE_TOOLS is set, as it is in CI.
"""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from bwe.runtime.text import write_lines


def find_external_tool(name):
    program = shutil.which(name, path=os.pathsep.join([os.environ.get("KALDI_BIN", ""), os.environ["PATH"]]))
    if not program:
        end_test = pytest.fail if os.environ.get("BWE_REQUIRE_TOOLS") else pytest.skip
        end_test(f"{name} is neither on PATH nor in KALDI_BIN")
    return program


def run_external_tool(name, *arguments, stdin_bytes=None):
    command = [find_external_tool(name), *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, input=stdin_bytes)
    assert process.returncode == 0, process.stderr
    return process.stdout


def parse_wer_totals(wer_line):
    """Errors and words."""
    return tuple(map(int, re.search(r"\[ (\d+) / (\d+)", wer_line).groups()))


@contextmanager
def write_transcript_files(line_format, *transcript_sets):
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, str(index)) for index in range(len(transcript_sets))]
        for path, transcripts in zip(paths, transcript_sets):
            write_lines(path, (line_format.format(key, " ".join(transcripts[key])) for key in sorted(transcripts)))
        yield paths


def run_compute_wer(references, hypotheses):
    with write_transcript_files("{} {}", references, hypotheses) as paths:
        return parse_wer_totals(
            run_external_tool("compute-wer", "--text", "--mode=all", *(f"ark:{path}" for path in paths)).decode()
        )


def run_sclite(references, hypotheses):
    with write_transcript_files("{1} (s-{0})", references, dict.fromkeys(references, ()) | hypotheses) as (ref, hyp):
        summary = run_external_tool(
            "sctk", "sclite", "-r", ref, "trn", "-h", hyp, "trn", "-i", "rm", "-o", "rsum", "stdout"
        )
    _, words, *_, errors, _ = map(int, re.findall(rb"\d+", re.search(rb"\| Sum .*", summary)[0]))
    return errors, words
