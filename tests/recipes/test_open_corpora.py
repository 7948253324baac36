"""The recipes for speechocean762 and AN4, on small synthetic corpora in their layouts."""

import pytest

from bwe.errors import InputError
from bwe.experiment.bandwidth_study import BandwidthStudy
from bwe.experiment.study_settings import BandwidthSettings
from bwe.report.studies import run_study
from bwe.runtime.tsv import read_tsv
from local.speechocean762 import prepare
from tests.support.commands import run_script
from tests.support.mock_open_corpora import write_an4, write_speechocean762

SIZE_OPTIONS = ("--leaves", 100, "--gaussians", 300)


@pytest.fixture(scope="module")
def speechocean_directory(tmp_path_factory):
    return write_speechocean762(tmp_path_factory.mktemp("corpora") / "speechocean 762")


def read_wers(work_directory):
    rows = read_tsv(work_directory / "results/wer.tsv")
    return {(row["set"], row["condition"], row["model"]): float(row["wer"]) for row in rows}


def read_hypotheses(work_directory):
    return {path.relative_to(work_directory): path.read_text() for path in work_directory.glob("exp/*/decode*/hyp.txt")}


def test_speechocean762_recipe_writes_its_tables_and_matches_run_study(speechocean_directory, tmp_path):
    work_directory = tmp_path / "shell"
    options = ("--corpus", speechocean_directory, "--methods", "fold", "--models", "tri1", *SIZE_OPTIONS)
    run_script("recipes/speechocean762/run.sh", *options, "--work", work_directory)
    wers = read_wers(work_directory)
    assert list(wers) == [
        ("test_child", "wb", "tri1"),
        ("test_child", "nb", "tri1_nb"),
        ("test_child", "nbi", "tri1"),
        ("test_child", "fold", "tri1"),
        ("test_adult", "wb", "tri1"),
    ]
    assert wers["test_adult", "wb", "tri1"] < 25
    assert [row["condition"] for row in read_tsv(work_directory / "results/quality.tsv")] == ["nbi", "fold"]
    assert "Real speech: speechocean762" in (work_directory / "results/report.html").read_text()

    prepare.main(speechocean_directory, tmp_path / "python")
    settings = BandwidthSettings(methods=("fold",), models="tri1", leaves=100, gaussians=300)
    run_study(BandwidthStudy(str(tmp_path / "python"), settings))
    assert read_hypotheses(tmp_path / "python") == read_hypotheses(work_directory)
    assert read_wers(tmp_path / "python") == wers
    with pytest.raises(InputError, match="nb@gsm; rerun with --stage 3"):
        run_study(BandwidthStudy(tmp_path / "python", BandwidthSettings(channel="gsm")), first_stage=4)


def test_speechocean762_voice_recipe_writes_its_table(speechocean_directory, tmp_path):
    options = ("--corpus", speechocean_directory, "--methods", "vtln_speaker", *SIZE_OPTIONS)
    run_script("recipes/speechocean762_voice/run.sh", *options, "--work", tmp_path)
    wers = read_wers(tmp_path)
    assert list(wers) == [
        ("test_adult", "baseline", "tri1"),
        ("test_child", "baseline", "tri1"),
        ("test_child", "vtln_speaker", "tri1"),
        ("test_child", "baseline", "tri1_child"),
        ("test_adult", "baseline", "tri1_child"),
        ("test_adult", "vtln_speaker", "tri1_child"),
    ]
    assert wers["test_adult", "baseline", "tri1"] < 25
    assert wers["test_child", "vtln_speaker", "tri1"] < wers["test_child", "baseline", "tri1"]


def test_digits_recipe_writes_its_table(speechocean_directory, tmp_path):
    work_directory = tmp_path / "work"
    options = ("--an4", write_an4(tmp_path / "an4"), "--speechocean", speechocean_directory, "--methods", "vtln")
    run_script("recipes/digits/run.sh", *options, "--work", work_directory)
    wers = read_wers(work_directory)
    assert list(wers) == [
        ("test_adult", "baseline", "word"),
        ("test_child", "baseline", "word"),
        ("test_child", "vtln", "word"),
        ("test_child", "baseline", "word_child"),
        ("test_adult", "baseline", "word_child"),
        ("test_adult", "vtln", "word_child"),
    ]
    assert wers["test_adult", "baseline", "word"] < 25
    assert wers["test_child", "vtln", "word"] <= wers["test_child", "baseline", "word"]
    assert {row["lm_weight"] for row in read_tsv(work_directory / "exp/word/weights.tsv")} == {"20"}
