"""NIST's matched-pairs test, as SCTK's sc_stats runs it on sclite's alignments."""

import contextlib
import re

from tests.support.external_tools import run_external_tool, write_transcript_files

SYSTEM_NAMES = ("first", "second")


def run_sc_stats(references, first_hypotheses, second_hypotheses):
    """Return the index of the significantly better system or None, and p, which is 0.001 at the least."""
    empty_hypotheses = dict.fromkeys(references, ())
    transcript_sets = (references, empty_hypotheses | first_hypotheses, empty_hypotheses | second_hypotheses)
    alignments = b""
    with write_transcript_files("{1} (s-{0})", *transcript_sets) as (reference_path, *hypothesis_paths):
        for name, path in zip(SYSTEM_NAMES, hypothesis_paths):
            inputs = ("-r", reference_path, "trn", "-h", path, "trn", name)
            alignments += run_external_tool("sctk", "sclite", *inputs, "-i", "rm", "-f", 0, "-o", "sgml", "stdout")
        # sc_stats writes a .sts file for each system to its working directory.
        with contextlib.chdir(reference_path.parent):
            report = run_external_tool(
                "sctk", "sc_stats", "-p", "-t", "mapsswe", "-u", "-n", "-", stdin_bytes=alignments
            )
    verdict, p_value = re.search(r"MP +\|\| +first +\| +\| +(\S+) +<?([\d.]+)", report.decode()).groups()
    return None if verdict == "~" else SYSTEM_NAMES.index(verdict), float(p_value)
