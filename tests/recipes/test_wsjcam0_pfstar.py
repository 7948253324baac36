"""The recipe on small synthetic corpora in the layouts of WSJCAM0 and PF-STAR."""

import pytest

from bwe.runtime.tsv import read_tsv
from tests.support import mock_corpora
from tests.support.commands import run_script

RECIPE = "recipes/wsjcam0_pfstar/run.sh"
SIZE_OPTIONS = ("--leaves", 100, "--gaussians", 400)


def write_corpora(directory, adult_layout, child_layout):
    """Return the recipe's options for the new corpora."""
    return (
        *("--wsjcam0", mock_corpora.write_wsjcam0(directory / "my adults", adult_layout)),
        *("--pfstar", mock_corpora.write_pfstar(directory / "my children", child_layout)),
        *("--lexicon", mock_corpora.write_beep(directory / "beep 1.0"), "--work", directory / "my work"),
    )


@pytest.mark.parametrize("layouts", [("discs", "nested"), ("download", "flat")], ids="+".join)
def test_each_layout_runs_to_its_table(tmp_path, layouts):
    output = run_script(
        RECIPE, *write_corpora(tmp_path, *layouts), *SIZE_OPTIONS, "--methods", "nbi", "--models", "tri1"
    )
    assert "92 speakers, 7,861 utterances" in output
    table = {(row["set"], row["condition"]): row for row in read_tsv(tmp_path / "my work/results/wer.tsv")}
    assert list(table) == [("test_child", "wb"), ("test_child", "nb"), ("test_child", "nbi"), ("test_adult", "wb")]
    assert [row["words"] for row in table.values()] == ["60", "60", "60", "40"]
    # Guessing among the 30 words would get 97% wrong.
    assert float(table["test_adult", "wb"]["wer"]) < 30
    assert float(table["test_child", "wb"]["wer"]) < min(float(table["test_child", "nbi"]["wer"]), 70)


def test_voice_study_shares_the_corpora(tmp_path):
    options = ("--study", "voice", "--methods", "baseline", "--whole-lexicon", "true", "--audio-channel", 0)
    run_script(RECIPE, *write_corpora(tmp_path, "download", "flat"), *SIZE_OPTIONS, *options)
    rows = [(row["set"], row["model"]) for row in read_tsv(tmp_path / "my work/results/wer.tsv")]
    assert sorted(rows) == [(name, model) for name in ("test_adult", "test_child") for model in ("tri1", "tri1_child")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "specify --wsjcam0 DIR"),
        (["--wsjcam0", ".", "--pfstar", "missing"], "missing is not"),
        (["--study", "x"], "voice"),
    ],
)
def test_invalid_option_is_named(tmp_path, options, message):
    assert message in run_script(RECIPE, "--methods", "nbi", "--work", tmp_path, *options, status=1)
