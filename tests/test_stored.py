"""Models in each released format must still load. Never regenerate the files in stored/: add a directory.

The models of format version 1 are small, and were trained on the demo's synthetic speech.
"""

import shutil

import numpy as np
import pytest

from bwe.asr.gmm.adaptation import load_transforms
from bwe.asr.search.alignment import load_alignments
from bwe.extend import methods
from tests.support.commands import ROOT

V1_DIRECTORY = ROOT / "tests/stored/1"
# The standard deviation of the high band at release, for the noise input below.
V1_HIGH_BAND_LEVELS = {"dcdl": 0.1044, "scdl": 0.0852, "scdl_spec": 0.0461, "hmm": 0.0389, "net": 0.0460}


@pytest.mark.parametrize("method", V1_HIGH_BAND_LEVELS)
def test_load_extender_v1_matches_reference_output(method):
    if method == "hmm":
        pytest.importorskip("pomegranate")
    samples = np.random.default_rng(0).normal(0, 0.05, 8000).astype(np.float32)
    high_band = methods.load(method, V1_DIRECTORY / method).extend(samples) - methods.extend(samples, "nbi")
    assert high_band.std() == pytest.approx(V1_HIGH_BAND_LEVELS[method], rel=0.02)


def test_recogniser_and_graph_v1_decode_the_demo(demo_work_directory, tmp_path, run_command):
    model_directory = shutil.copytree(V1_DIRECTORY / "tri3", tmp_path / "tri3")
    data_directory = demo_work_directory / "data/test_adult"
    summary = run_command("decode-fmllr", model_directory / "graph", data_directory, model_directory / "decode")
    wer = float(summary.split()[1])
    assert wer < 5
    assert len(load_alignments(model_directory)) == 90
    assert len(load_transforms(model_directory)) == 30
