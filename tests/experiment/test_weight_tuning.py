import shutil
from itertools import product

import pytest

from bwe.data.tables import read_transcripts
from bwe.evaluate.wer import score
from bwe.runtime.tsv import read_tsv

LM_WEIGHTS = (40, 15, 5)
PENALTIES = (-80, 0.5, 30)


def test_tune_weights_selects_the_best_of_separate_decodes(demo_work_directory, tmp_path, run_command):
    model_directory = shutil.copytree(demo_work_directory / "exp/tri1", tmp_path / "tri1")
    dev_directory = demo_work_directory / "data/dev_child"
    inputs = (model_directory / "graph", dev_directory)

    def compute_wer(*options):
        run_command("decode", *options, *inputs, model_directory / "decode")
        hypotheses = read_transcripts(model_directory / "decode/hyp.txt")
        return score(read_transcripts(dev_directory / "text"), hypotheses).wer

    grid_options = ("--lm-weights", ",".join(map(str, LM_WEIGHTS)), f"--penalties={','.join(map(str, PENALTIES))}")
    output = run_command("tune-weights", *grid_options, *inputs, model_directory)
    rows = read_tsv(model_directory / "weights.tsv")
    actual_wers = {(float(row["lm_weight"]), float(row["penalty"])): float(row["wer"]) for row in rows}
    assert len(set(actual_wers.values())) > 2
    for lm_weight, penalty in product(LM_WEIGHTS, PENALTIES):
        expected_wer = compute_wer("--search-acwt", 1 / 15, "--acwt", 1 / lm_weight, "--word-ins-penalty", penalty)
        assert actual_wers[lm_weight, penalty] == pytest.approx(expected_wer, abs=0.0051)

    best_weight, best_penalty = min(actual_wers, key=actual_wers.get)
    best_wer = compute_wer("--config", model_directory / "weights.conf")
    assert best_wer == pytest.approx(min(actual_wers.values()), abs=0.0051)
    assert f"weight {best_weight:g} and penalty {best_penalty:g}, WER {best_wer:.2f}" in output
    assert (model_directory / f"decode/wer_{best_weight:g}_{best_penalty}").exists()


def test_tune_weights_rejects_a_zero_weight(tmp_path, run_command):
    assert "above 0" in run_command("tune-weights", "--lm-weights", "0,10", tmp_path, tmp_path, tmp_path, status=1)
