import json
import shutil

import pytest

from bwe import __version__
from bwe.asr.model import Model
from bwe.asr.options import DecodeOptions
from bwe.experiment.layout import ExperimentLayout
from bwe.report.setup_paragraph import format_setup_paragraph
from bwe.report.steps import write_report, write_wer_table
from bwe.runtime.manifest import StepManifest
from bwe.runtime.text import write_lines
from tests.support.commands import ROOT, write_files
from tests.support.mock_grid import create_row, write_grid

STORED_MODEL = ROOT / "tests/stored/1/tri3/final.mdl"


@pytest.fixture
def layout(tmp_path):
    write_files(tmp_path / "data/test", utt2spk="a-1 a\n", text="a-1 ONE\n")
    return ExperimentLayout(tmp_path)


def write_decode_manifest(layout, row, settings):
    directory = layout.get_decode_directory(row.condition)
    directory.mkdir(parents=True)
    StepManifest(settings=repr(settings)).write_file(directory / ".done.decode")


def test_paragraph_gives_the_recorded_sets_models_weights_and_versions(layout):
    write_files(
        layout.get_set_directory("adults"),
        utt2spk="a-1 a\na-2 a\nb-1 b\n",
        text="a-1 ONE TWO\na-2 ONE\nb-1 SIX SIX\n",
        spk2age="a 21\nb 35\n",
        utt2dur="a-1 1800\na-2 1800\nb-1 1800\n",
    )
    runs = [json.dumps({"settings": {"--train-set": name}}) for name in ("earlier", "adults")]
    write_lines(layout.journal_path, [*runs, "start 2"])
    write_lines(layout.arpa_path, ["\\data\\", "ngram 1=1200", "ngram 2=7", "", "\\1-grams:"])
    rows = [create_row("nbi", 50, 40), create_row("net", 40, 30, 0.01), create_row("nbi", 9, model="hf")]
    write_decode_manifest(layout, rows[0], DecodeOptions(beam=13, acwt=1 / 12, word_ins_penalty=-0.5))
    write_decode_manifest(layout, rows[1], DecodeOptions(beam=13, acwt=1 / 17, word_ins_penalty=1))
    write_decode_manifest(layout, rows[2], "owner/model")
    shutil.copy(STORED_MODEL, layout.get_model_directory("tri1") / "final.mdl")
    model = Model.load(STORED_MODEL)

    paragraph = format_setup_paragraph(layout, rows, "SYNTHETIC.")
    assert paragraph.startswith(
        "SYNTHETIC. The acoustic models were trained on "
        "adults (2 speakers aged 21 to 35, 3 utterances, 5 words, 1.5 h). "
        "The test set is test (1 speaker, 1 utterance, 1 word). The telephone channel is gsm. Features are 13 MFCCs"
    )
    for phrase in (
        f"tri1 is a GMM-HMM with {len(model.self_loops):,} states and {len(model.gmm.weights):,} Gaussians",
        "hf is the pretrained model owner/model.",
        "1,200 1-grams and 7 2-grams",
        "a beam of 13, a language-model weight of 12 to 17 and a word penalty of -0.5 to 1.",
        "For 2 of the 3 rows",
        f"bwe {__version__}",
    ):
        assert phrase in paragraph


def test_paragraph_omits_what_is_not_recorded(layout):
    paragraph = format_setup_paragraph(layout, [create_row("wb", 10)], "")
    assert not any(word in paragraph for word in ("trained", "MFCC", "channel", "language", "tuned", "matched-pairs"))


def test_paragraph_is_rewritten_when_a_record_changes(tmp_path):
    conditions = [create_row("nbi", 50).condition]
    layout = write_grid(tmp_path, conditions)
    write_wer_table(layout, conditions)
    write_report(layout, {})
    assert write_report(layout, {}).is_cached
    write_lines(layout.arpa_path, ["\\data\\", "ngram 1=5", "\\1-grams:"])
    write_report(layout, {})
    assert all("5 1-grams" in (tmp_path / "results" / name).read_text() for name in ("setup.txt", "setup.tex"))
