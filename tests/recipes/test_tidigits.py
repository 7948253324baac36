from bwe.asr.model import Model
from bwe.runtime.tsv import read_tsv
from tests.support import mock_corpora
from tests.support.commands import run_script

METHODS = "pitch rate oq vtln rate+vtln+backoff"


def test_tidigits_recipe_writes_both_directions_and_the_figures(tmp_path):
    corpus_directory = tmp_path / "my disc"
    work_directory = tmp_path / "work"
    mock_corpora.write_tidigits(corpus_directory, "download")
    run_script("recipes/tidigits/run.sh", "--corpus", corpus_directory, "--work", work_directory, "--methods", METHODS)
    wers = {
        (row["set"], row["condition"], row["model"]): float(row["wer"])
        for row in read_tsv(work_directory / "results/wer.tsv")
    }
    for method in ("baseline", *METHODS.split()):
        assert {("CH1", method, "word"), ("AD", method, "word_child")} <= wers.keys()
    assert wers["AD", "baseline", "word"] < wers["CH1", "baseline", "word"]
    assert wers["CH1", "vtln", "word"] < wers["CH1", "baseline", "word"]
    model = Model.load(work_directory / "exp/word/final.mdl")
    assert model.pipeline.front_end["sample_frequency"] == 8000
    assert sorted(set(model.phones.num_states[1:])) == [1, 3, 16]
    assert len(list((work_directory / "results").glob("*.png"))) == 9
