"""The error analysis of a small grid: synthetic speech, the stored recogniser, and hypotheses with planted errors."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from bwe.audio.channels import narrowband
from bwe.audio.files import read_audio, write_audio
from bwe.data.tables import write_table
from bwe.errors import InputError
from bwe.experiment.analysis.rows import ConfusionRow, ErrorAnalysis
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.result_rows import Tuning
from bwe.extend.methods import extend
from bwe.features.steps import compute_cmvn_stats, make_mfcc
from bwe.report import analysis_figures
from bwe.report.analysis_files import ANALYSIS_FILES
from bwe.report.analysis_format import read_analysis_tables, read_changed_utterances
from bwe.report.analysis_selection import DEFAULT_SCOPE, FigureConditions, FigureScope, select_figure_conditions
from bwe.report.analysis_steps import write_error_analysis
from bwe.report.group_format import read_group_rows
from bwe.report.steps import write_wer_table
from bwe.report.tsv_format import parse_condition, read_wer_rows
from bwe.runtime.tsv import read_tsv
from bwe.synthetic.synthesiser import synthesise_utterance
from bwe.synthetic.voices import draw_voice
from local.demo.prepare import LEXICON
from tests.support.commands import ROOT

STORED_MODEL_DIRECTORY = ROOT / "tests/stored/1/tri3"
TEXT = "SEA PAW NET"
AGE_AND_GENDER = {"a": (6, "f"), "b": (30, "m")}
UTTERANCES = ["a-0", "a-1", "b-0", "b-1"]


def create_condition(name, channel="decimate", model="tri1"):
    return Condition.from_name("test", name, model, channel)


WIDEBAND = create_condition("wb")
BASELINE = create_condition("nbi")
EXTENDED = create_condition("net:contrast=0.5")
GSM_BASELINE = create_condition("nbi", "gsm")
GSM_EXTENDED = create_condition("net:contrast=0.5", "gsm")
# The hypotheses that differ from TEXT.
HYPOTHESES = {
    WIDEBAND: {},
    BASELINE: {"a-0": "TEA THAW NET", "a-1": "TEA PAW NET"},
    EXTENDED: {"b-0": "SEA PAW PET"},
    GSM_BASELINE: {"b-1": "SEA"},
    GSM_EXTENDED: {},
}
CONDITIONS = list(HYPOTHESES)
GAINS = {EXTENDED: 0.5, GSM_EXTENDED: 0.25}


def write_condition(layout, condition, samples_by_utterance):
    directory = layout.get_data_directory(condition)
    for utterance, samples in samples_by_utterance.items():
        write_audio(directory / f"wav/{utterance}.wav", [samples], 16000)
    write_table(directory / "wav.scp", {utterance: directory / f"wav/{utterance}.wav" for utterance in UTTERANCES})
    write_table(directory / "utt2spk", {utterance: utterance[0] for utterance in UTTERANCES})
    write_table(directory / "text", dict.fromkeys(UTTERANCES, TEXT))
    hypotheses = dict.fromkeys(UTTERANCES, TEXT) | HYPOTHESES[condition]
    write_table(layout.get_decode_directory(condition) / "hyp.txt", hypotheses)


@pytest.fixture
def layout(tmp_path):
    """Each extended condition is the original speech with a gain, so its distortion is known."""
    layout = ExperimentLayout(tmp_path / "my work")
    shutil.copytree(STORED_MODEL_DIRECTORY, layout.get_model_directory("tri1"))
    shutil.copytree(STORED_MODEL_DIRECTORY / "graph", layout.lang_directory)
    layout.first_channel_path.write_text("decimate\n")
    write_table(layout.lexicon_path, LEXICON)
    rng = np.random.default_rng(0)
    voices = {speaker: draw_voice(*AGE_AND_GENDER[speaker], rng) for speaker in AGE_AND_GENDER}
    pronunciations = [LEXICON[word].split() for word in TEXT.split()]
    originals = {name: synthesise_utterance(pronunciations, voices[name[0]], rng, 30).samples for name in UTTERANCES}
    interpolated = {name: extend(narrowband(samples, 16000), "nbi") for name, samples in originals.items()}
    for condition in CONDITIONS:
        scaled = {name: GAINS.get(condition, 1) * samples for name, samples in originals.items()}
        write_condition(layout, condition, interpolated if condition.name == "nbi" else scaled)
    set_directory = layout.get_set_directory("test")
    write_table(set_directory / "spk2age", {speaker: age for speaker, (age, _) in AGE_AND_GENDER.items()})
    write_table(set_directory / "spk2gender", {speaker: gender for speaker, (_, gender) in AGE_AND_GENDER.items()})
    make_mfcc(set_directory)
    compute_cmvn_stats(set_directory)
    return layout


@pytest.fixture
def without_figures(monkeypatch):
    monkeypatch.setattr(analysis_figures, "draw_analysis_figures", lambda *arguments: {})


def run_analysis(layout, conditions=CONDITIONS):
    write_wer_table(layout, conditions)
    return write_error_analysis(layout, conditions)


def read_cells(layout, file_name, condition, *columns):
    rows = read_tsv(layout.results_directory / file_name)
    return [tuple(row[column] for column in columns) for row in rows if parse_condition(row) == condition]


def test_every_file_is_written_with_the_planted_errors(layout):
    run_analysis(layout)
    assert [name for name in ANALYSIS_FILES if not (layout.results_directory / name).exists()] == []
    tables = read_analysis_tables(layout.results_directory)
    assert {tuple(table[0])[:4] for table in tables.values()} == {("set", "condition", "model", "channel")}

    assert read_cells(layout, "phone_errors.tsv", EXTENDED, "class", "phones", "per", "gain") == [
        ("fricative", "4", "0.00", "50.00"),
        ("stop", "8", "0.00", "12.50"),
        ("nasal", "4", "25.00", "-25.00"),
        ("vowel", "12", "0.00", "0.00"),
        ("all", "28", "3.57", "7.14"),
    ]
    confusion_columns = ("reference", "hypothesis", "count", "against_count")
    assert read_cells(layout, "word_confusions.tsv", BASELINE, *confusion_columns) == [
        ("sea", "tea", "2", ""),
        ("paw", "thaw", "1", ""),
    ]
    assert read_cells(layout, "phone_confusions.tsv", EXTENDED, *confusion_columns) == [
        ("N", "P", "1", "0"),
        ("P", "TH", "0", "1"),
        ("S", "T", "0", "2"),
    ]

    for condition, gain in GAINS.items():
        distortions_db = dict(read_cells(layout, "phone_distortion.tsv", condition, "class", "lsd"))
        assert list(distortions_db) == ["fricative", "stop", "nasal", "vowel", "pause", "all"]
        assert list(map(float, distortions_db.values())) == pytest.approx([-20 * np.log10(gain)] * 6, abs=0.2)
    baseline_distortions_db = dict(read_cells(layout, "phone_distortion.tsv", BASELINE, "class", "lsd"))
    assert float(baseline_distortions_db["fricative"]) > float(baseline_distortions_db["pause"]) + 10


@pytest.mark.usefixtures("without_figures")
def test_groups_and_utterances_are_compared_with_the_baseline_of_their_channel(layout):
    run_analysis(layout)
    assert read_cells(layout, "wer_by_sex.tsv", EXTENDED, "sex", "gain", "relative") == [
        ("female", "50.00", "100.0"),
        ("male", "-16.67", ""),
    ]
    assert read_cells(layout, "wer_by_sex.tsv", GSM_EXTENDED, "gain") == [("0.00",), ("33.33",)]
    pitch_rows = read_group_rows(layout.results_directory / "wer_by_pitch.tsv", "pitch")
    adult_row, *_ = (row for row in pitch_rows if row.condition == EXTENDED)
    assert (adult_row.group, adult_row.utterance_count, adult_row.gain.points) == ("under 250 Hz", 2, -16.67)
    assert adult_row.gain.bounds[0] < -16.67 < adult_row.gain.bounds[1]

    rows = read_changed_utterances(layout.results_directory)
    assert [(row.condition, row.baseline, row.effect, row.utterance, row.gain) for row in rows[2:]] == [
        (EXTENDED, BASELINE, "helped", "a-0", 2),
        (EXTENDED, BASELINE, "helped", "a-1", 1),
        (EXTENDED, BASELINE, "harmed", "b-0", -1),
        (GSM_EXTENDED, GSM_BASELINE, "helped", "b-1", 2),
    ]
    row = rows[-1]
    assert (row.reference, row.hypothesis, row.baseline_hypothesis) == (TEXT, TEXT, "SEA")
    assert row.baseline_audio_location == "data/test_nbi@gsm/wav/b-1.wav"
    extended, _ = read_audio(layout.work_directory / row.audio_location)
    original, _ = read_audio(layout.work_directory / row.original_audio_location)
    assert extended == pytest.approx(GAINS[GSM_EXTENDED] * original, abs=1e-4)


@pytest.mark.usefixtures("without_figures")
def test_a_new_condition_measures_only_its_audio(layout):
    def read_stamps():
        return {path: path.stat().st_mtime_ns for path in (layout.work_directory / "exp/analysis").rglob(".done.*")}

    run_analysis(layout, CONDITIONS[:3])
    assert write_wer_table(layout, CONDITIONS[:3]).is_cached
    assert write_error_analysis(layout, CONDITIONS[:3]).is_cached
    stamps = read_stamps()
    other_model = replace(EXTENDED, model="tri3")
    shutil.copytree(layout.get_decode_directory(EXTENDED), layout.get_decode_directory(other_model))
    assert not run_analysis(layout, [*CONDITIONS[:4], other_model]).is_cached
    assert [path.parent.name for path, _ in read_stamps().items() - stamps.items()] == ["test_nbi@gsm"]
    assert read_cells(layout, "phone_distortion.tsv", other_model, "lsd") == read_cells(
        layout, "phone_distortion.tsv", EXTENDED, "lsd"
    )


def test_a_set_without_an_original_has_no_distortion_and_no_original_audio(layout, run_command):
    write_wer_table(layout, [BASELINE, EXTENDED])
    run_command("error-analysis", layout.work_directory)
    absent_files = [name for name in ANALYSIS_FILES if not (layout.results_directory / name).exists()]
    assert absent_files == ["phone_distortion.tsv", "phone_distortion.png", "phone_distortion.pdf"]
    assert {row.original_audio_location for row in read_changed_utterances(layout.results_directory)} == {""}


@pytest.mark.usefixtures("without_figures")
def test_a_set_that_cannot_be_aligned_keeps_the_other_tables(layout, caplog):
    run_analysis(layout)
    shutil.rmtree(layout.lang_directory)
    run_analysis(layout)
    assert "test has no distortion by phone class" in caplog.text
    assert not (layout.results_directory / "phone_distortion.tsv").exists()
    assert (layout.results_directory / "phone_errors.tsv").exists()


@pytest.mark.usefixtures("without_figures")
def test_a_grid_without_tri1_is_aligned_with_its_first_model(layout):
    layout.get_model_directory("tri1").rename(layout.get_model_directory("mono"))
    run_analysis(layout, [replace(condition, model="mono") for condition in CONDITIONS[:2]])
    assert (layout.results_directory / "phone_distortion.tsv").exists()


@pytest.mark.usefixtures("without_figures")
def test_the_location_of_a_segment_has_its_times(layout):
    segments = {utterance: f"{utterance} 0 -1" for utterance in UTTERANCES} | {"a-0": "a-0 0.25 1.0"}
    write_table(layout.get_data_directory(BASELINE) / "segments", segments)
    run_analysis(layout, [BASELINE, EXTENDED])
    locations = [row.baseline_audio_location for row in read_changed_utterances(layout.results_directory)]
    assert locations[:2] == ["data/test_nbi/wav/a-0.wav#t=0.25,1.0", "data/test_nbi/wav/a-1.wav"]


def test_the_confusion_chart_omits_words_that_the_font_lacks():
    rows = [ConfusionRow(EXTENDED, BASELINE, *pair, 2, 5, 1) for pair in (("\u6d77", "\u8336"), ("\u03b8", "f"))]
    analysis = ErrorAnalysis([], [], [], word_confusions=rows, phone_confusions=[], changed_utterances=[])
    figures = analysis_figures.draw_analysis_figures(analysis, {}, FigureConditions(BASELINE, [EXTENDED], None))
    assert list(figures) == ["confusions"]
    assert [label.get_text() for label in figures["confusions"].axes[0].get_yticklabels()] == ["\u03b8 → f"]


def test_figures_show_the_setting_with_the_best_development_wer_and_no_bound(layout):
    write_wer_table(layout, CONDITIONS)
    rows = read_wer_rows(layout.results_directory / "wer.tsv")
    tuned_row = rows[2] = replace(rows[2], tuning=Tuning(10, 0, dev_wer=20), annotation="recorded narrowband")
    perfect_estimate = rows[0].estimate
    rows += [
        replace(tuned_row, condition=create_condition("net"), estimate=perfect_estimate, tuning=Tuning(10, 0, 25)),
        replace(tuned_row, condition=create_condition("hmm"), estimate=perfect_estimate, tuning=Tuning(10, 0, 30)),
        replace(tuned_row, condition=create_condition("oracle"), tuning=Tuning(10, 0, 1), annotation="bound"),
    ]
    assert select_figure_conditions(rows, DEFAULT_SCOPE) == (BASELINE, [EXTENDED, create_condition("hmm")], WIDEBAND)
    assert select_figure_conditions(rows, FigureScope(channel="gsm")) == (GSM_BASELINE, [GSM_EXTENDED], WIDEBAND)
    assert select_figure_conditions(rows[:1], DEFAULT_SCOPE) is None
    with pytest.raises(InputError, match="no nbi row"):
        select_figure_conditions(rows, FigureScope(model="tri3"))
