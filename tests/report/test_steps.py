"""The tables, figures and report of a work directory."""

import shutil
from itertools import takewhile

import pytest

from bwe.errors import InputError
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.report import audio_examples, voice_figures, wer_figures
from bwe.report.steps import write_quality_table, write_report, write_wer_table
from bwe.report.tsv_format import write_wer_rows
from bwe.runtime.tsv import read_tsv
from tests.support.commands import write_files, write_noise_data_dir
from tests.support.mock_grid import create_row, write_grid

UTTERANCES = [f"{speaker}-{index}" for speaker in "abcd" for index in range(3)]
ROW_ARGUMENTS = ("test:wb:tri1", "test:nbi:tri1", "test:custom:tri1")


@pytest.fixture
def work_directory(tmp_path):
    work_directory = tmp_path / "work"
    for condition, error_count in (("wb", 0), ("nbi", 7), ("custom", 2)):
        write_noise_data_dir(work_directory / f"data/test_{condition}".removesuffix("_wb"), UTTERANCES)
        lines = [f"{name} ONE {'X' if index < error_count else 'TWO'}\n" for index, name in enumerate(UTTERANCES)]
        write_files(work_directory / f"exp/tri1/decode_test_{condition}", hyp_txt="".join(lines))
    write_files(work_directory / "data/test", spk2age="a 6\nb 6\nc 7\nd 12\n")
    return work_directory


def test_tables_show_resampling_unit_holm_correction_and_nonfinal_count(work_directory, run_command):
    write_files(work_directory / "exp/tri1/decode_test_wb", nonfinal_txt="")
    run_command("wer-table", work_directory, *ROW_ARGUMENTS)
    write_files(work_directory / "exp/tri1/decode_test_nbi", nonfinal_txt="a-0\nb-1\n")
    output = run_command("wer-table", work_directory, *ROW_ARGUMENTS)
    run_command("report", work_directory, "recipe=test")
    table = read_tsv(work_directory / "results/wer.tsv")
    wideband, baseline, extended = table
    assert (wideband["p"], wideband["p_holm"]) == (f"{2**-6:.2g}", f"{2 * 2**-6:.2g}")
    assert (baseline["p"], baseline["p_holm"], baseline["relative"], baseline["against"]) == ("",) * 4
    assert extended["p"] == extended["p_holm"] == f"{2**-4:.2g}"
    assert [(row["resampled"], row["nonfinal"]) for row in table] == [("speaker", count) for count in ("0", "2", "")]
    for text in (
        output,
        *((work_directory / "results" / name).read_text() for name in ("wer.md", "wer.tex", "report.html")),
    ):
        assert all(cell in text for cell in ("p (Holm)", "0.031", "resampled", "speaker"))
    age_units = {row["age"]: row["resampled"] for row in read_tsv(work_directory / "results/wer_by_age.tsv")}
    assert age_units == {"under 8": "speaker", "12-13": "utterance"}


def test_report_omits_files_of_earlier_conditions(work_directory, run_command):
    for name in ("nbi", "custom"):
        run_command(
            "quality",
            "--save",
            work_directory / f"exp/quality/test_{name}.tsv",
            work_directory / "data/test",
            work_directory / f"data/test_{name}",
        )
    run_command("quality-table", work_directory, "test", "nbi", "custom")
    run_command("wer-table", work_directory, *ROW_ARGUMENTS)
    run_command("bandwidth-figures", work_directory)
    run_command("report", work_directory, "recipe=test")
    page = (work_directory / "results/report.html").read_text()
    assert all(text in page for text in (">custom<", "By age", "The extenders on the same frame"))
    copied_directory = shutil.copytree(work_directory, work_directory.with_name("copy"), copy_function=shutil.copyfile)
    (copied_directory / "data/test/spk2age").unlink()
    run_command("wer-table", copied_directory, *ROW_ARGUMENTS[:2])
    assert "test:custom" in run_command("report", copied_directory, "recipe=test")
    page = (copied_directory / "results/report.html").read_text()
    assert not any(text in page for text in (">custom<", "By age", "The extenders on the same frame"))
    assert "Speech quality" in page
    write_quality_table(ExperimentLayout(work_directory), [])
    assert not list(work_directory.glob("results/quality.*"))


def test_report_rejects_an_outdated_wer_table(work_directory, run_command):
    run_command("wer-table", work_directory, *ROW_ARGUMENTS)
    run_command("report", work_directory, "recipe=test")
    write_files(work_directory / "data/test", text="".join(f"{name} ONE X\n" for name in UTTERANCES))
    assert "rerun bwe wer-table" in run_command("report", work_directory, "recipe=test", status=1)


def test_report_rejects_changed_hypotheses_of_a_row_without_examples(tmp_path):
    conditions = [Condition.from_name("test", "nbi", model) for model in ("tri1", "tri3")]
    layout = write_grid(tmp_path, conditions)
    write_wer_table(layout, conditions)
    write_files(layout.get_decode_directory(conditions[1]), hyp_txt="a-00 ONE TWO\n")
    with pytest.raises(InputError, match=r"tri3.*rerun bwe wer-table"):
        write_report(layout, {})


def test_report_reads_a_table_with_placeholders_and_without_the_added_columns(work_directory, run_command):
    run_command("wer-table", work_directory, *ROW_ARGUMENTS)
    rows = read_tsv(work_directory / "results/wer.tsv")
    columns = list(takewhile("p_holm".__ne__, rows[0]))
    lines = [columns]
    for row in rows:
        lines.append([row[column] or "-" for column in columns])
    (work_directory / "results/wer.tsv").write_text("".join("\t".join(line) + "\n" for line in lines))
    run_command("report", work_directory, "recipe=test")
    page = (work_directory / "results/report.html").read_text()
    assert ">p (uncorrected)<" in page and ">utterance<" in page and ">-<" not in page


@pytest.mark.parametrize(
    "changed_file", ["data/local/lexicon.txt", "data/test/spk2age", "data/train/text", "data/train/audio/0.wav"]
)
def test_voice_figures_rerun_when_an_input_changes(work_directory, run_command, monkeypatch, changed_file):
    monkeypatch.setattr(voice_figures, "draw_figures", lambda *arguments: {})
    monkeypatch.setattr(wer_figures, "draw_wer_figures", lambda rows: {})
    write_noise_data_dir(work_directory / "data/train")
    write_files(work_directory / "data/local", lexicon_txt="ONE W AH N\n")
    write_wer_rows(work_directory / "results/wer.tsv", [create_row("baseline", 10)])
    arguments = ("voice-figures", work_directory, "test", "train:tri1", "test:tri1_child")
    run_command(*arguments)
    assert "up to date" in run_command(*arguments)
    with (work_directory / changed_file).open("a") as file:
        file.write("z 9\n")
    assert "up to date" not in run_command(*arguments)


def test_wer_table_has_documented_columns_gap_closed_and_channel(tmp_path, run_command):
    utterances = [f"s{index % 2}-{index}" for index in range(20)]
    write_files(
        tmp_path / "data/test",
        text="".join(f"{utterance} A\n" for utterance in utterances),
        utt2spk="".join(f"{utterance} {utterance[:2]}\n" for utterance in utterances),
        spk2age="s0 6\ns1 12\n",
    )
    for condition, error_count, missing_count in (("wb", 2, 0), ("nbi", 12, 0), ("custom", 4, 1)):
        lines = [f"{utterance} {'B' if index < error_count else 'A'}\n" for index, utterance in enumerate(utterances)]
        write_files(tmp_path / f"exp/tri1/decode_test_{condition}", hyp_txt="".join(lines[missing_count:]))
    run_command("wer-table", "--channel", "gsm", tmp_path, *ROW_ARGUMENTS)
    table = read_tsv(tmp_path / "results/wer.tsv")
    assert " ".join(table[0]) == (
        "set condition model wer low high words sub del ins hyp "
        "missing gap_closed relative p against p_holm resampled nonfinal channel "
        "lm_weight penalty dev_wer chosen annotation normaliser unit"
    )
    actual = [(row["wer"], row["gap_closed"], row["missing"], row["channel"]) for row in table]
    assert actual == [("10.00", "100.0", "0", ""), ("60.00", "0.0", "0", "gsm"), ("20.00", "80.0", "1", "gsm")]
    assert table[0]["hyp"] == "exp/tri1/decode_test_wb/hyp.txt"
    assert [row["age"] for row in read_tsv(tmp_path / "results/wer_by_age.tsv")] == ["under 8", "12-13"] * 3


def test_figures_that_need_the_original_are_omitted_without_a_wideband_row(work_directory, run_command):
    run_command("wer-table", work_directory, *ROW_ARGUMENTS[1:])
    run_command("bandwidth-figures", work_directory)
    assert {path.stem for path in work_directory.glob("results/*.pdf")} == {"wer", "spectrograms"}


def test_wer_table_reruns_when_speaker_ages_change(work_directory):
    layout = ExperimentLayout(work_directory)
    conditions = [Condition.from_name("test", "wb", "tri1")]
    write_wer_table(layout, conditions)
    assert write_wer_table(layout, conditions).is_cached
    write_files(work_directory / "data/test", spk2age="a 30\nb 30\nc 30\nd 30\n")
    assert not write_wer_table(layout, conditions).is_cached
    assert [row["age"] for row in read_tsv(work_directory / "results/wer_by_age.tsv")] == ["adult"]


def test_wer_table_accepts_a_condition_with_options(work_directory, run_command):
    decode_directory = work_directory / "exp/tri1/decode_test_custom"
    decode_directory.rename(f"{decode_directory}:contrast=0.5")
    run_command("wer-table", work_directory, "test:nbi:tri1", "test:custom:contrast=0.5:tri1")
    assert [row["condition"] for row in read_tsv(work_directory / "results/wer.tsv")] == ["nbi", "custom:contrast=0.5"]
    assert "has no MODEL" in run_command("wer-table", work_directory, "test:custom:contrast=0.5", status=1)


def test_conditions_with_the_same_decode_directory_are_refused(work_directory):
    conditions = [Condition.from_name("test", "nbi", "tri1", channel) for channel in ("gsm", "amr")]
    with pytest.raises(InputError, match="same decode directory"):
        write_wer_table(ExperimentLayout(work_directory), conditions)


def test_commands_take_a_channel_for_each_row_and_default_to_the_first(tmp_path, run_command):
    write_grid(tmp_path, [Condition.from_name("test", "nbi", "tri1", channel) for channel in ("decimate", "g711u")])
    (tmp_path / ".channel").write_text("gsm\n")
    run_command("wer-table", tmp_path, "test:nbi:tri1", "test:nbi@g711u:tri1")
    rows = read_tsv(tmp_path / "results/wer.tsv")
    assert [(row["channel"], row["sub"]) for row in rows] == [("gsm", "40"), ("g711u", "44")]
    assert "unknown channel" in run_command("wer-table", tmp_path, "test:nbi@radio:tri1", status=1)
    assert "remove '@gsm'" in run_command("wer-table", tmp_path, "test:wb@gsm:tri1", status=1)


def test_report_stops_adding_audio_at_its_budget(tmp_path, monkeypatch):
    conditions = [Condition.from_name("test", name, "tri1") for name in ("wb", "nbi", "fold")]
    layout = write_grid(tmp_path, conditions)
    write_wer_table(layout, conditions)
    monkeypatch.setattr(audio_examples, "SECTION_BUDGET_SECONDS", 2)
    write_report(layout, {})
    assert (tmp_path / "results/report.html").read_text().count("<audio") == 6  # of 9, each 0.5 s long


def test_study_without_a_wideband_original_has_a_finding_and_no_gap(tmp_path):
    conditions = [Condition.from_name("calls", name, "tri1") for name in ("nbi", "fold")]
    layout = write_grid(tmp_path, conditions)
    write_quality_table(layout, [])
    write_wer_table(layout, conditions)
    assert "fold lowers the WER from 41.67% (nbi) to 31.25%" in write_report(layout, {}).summary
    page = (tmp_path / "results/report.html").read_text()
    assert "<audio" in page and not any(text in page for text in ("gap closed", "Speech quality"))
