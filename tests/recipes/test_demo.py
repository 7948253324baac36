"""The whole demo, once, and later commands on its work directory."""

import re
import shutil
import subprocess

import pytest

from bwe.data.tables import read_transcripts
from bwe.evaluate.wer import score
from bwe.runtime.tsv import read_tsv
from tests.support.commands import ENV, ROOT, run_script

SIZE_OPTIONS = ("--utterances", 3)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    work_directory = tmp_path_factory.mktemp("demo") / "my work"
    return work_directory, run_script(
        "recipes/demo/run.sh", *SIZE_OPTIONS, "--work", work_directory, cwd=work_directory.parent
    )


def read_wers(work_directory):
    rows = read_tsv(work_directory / "results/wer.tsv")
    return {(row["condition"], row["model"]): float(row["wer"]) for row in rows if row["set"] == "test_child"}


def read_hypothesis_mtimes(work_directory):
    return {path: path.stat().st_mtime_ns for path in work_directory.glob("exp/*/decode_*/hyp.txt")}


def test_extension_and_adaptation_lower_the_wer_and_results_are_labelled_synthetic(demo):
    work_directory, output = demo
    wers = read_wers(work_directory)
    assert 0 < wers["wb", "tri1"] < wers["nbi", "tri1"] < 100
    assert all(wers[name, "tri1"] < wers["nbi", "tri1"] for name in ("dcdl", "dcdl_edge", "scdl", "scdl_spec", "net"))
    assert wers["wb", "tri3"] < wers["wb", "tri1"]
    assert all("SYNTHETIC" in text for text in (output, (work_directory / "results/wer.md").read_text()))


def test_rescoring_each_row_reproduces_its_wer(demo):
    work_directory, _ = demo
    for row in read_tsv(work_directory / "results/wer.tsv"):
        result = score(
            read_transcripts(work_directory / "data" / row["set"] / "text"),
            read_transcripts(work_directory / row["hyp"]),
        )
        assert f"{result.wer:.2f}" == row["wer"]
    lsd = {row["condition"]: float(row["lsd"]) for row in read_tsv(work_directory / "results/quality.tsv")}
    assert max(lsd, key=lsd.get) == "nbi"


def test_tuning_keeps_the_trial_with_the_lowest_wer(demo):
    trials = read_tsv(demo[0] / "exp/extend/scdl_tuned/sweep.tsv")
    assert len(trials) > 4
    chosen_wers = [float(trial["wer"]) for trial in trials if trial["chosen"] == "yes"]
    assert chosen_wers == [min(float(trial["wer"]) for trial in trials)]


def test_rerun_with_the_documented_extender_decodes_only_its_condition(demo):
    work_directory, _ = demo
    page = (ROOT / "docs/own-extender.md").read_text()
    program, command = (re.search(f"```{language}\n(.*?)\n```", page, re.S)[1] for language in ("python", "sh"))
    (work_directory.parent / "tilt.py").write_text(program)
    previous_mtimes = read_hypothesis_mtimes(work_directory)
    arguments = ["bash", "-c", f'"$0"/{command} "$@"', ROOT, *map(str, SIZE_OPTIONS), "--work", work_directory]
    subprocess.run(arguments, cwd=work_directory.parent, env=ENV, check=True, stdout=subprocess.DEVNULL)
    changed = dict(read_hypothesis_mtimes(work_directory).items() - previous_mtimes.items())
    assert [path.parent.name for path in changed] == ["decode_test_child_tilt"] * 2
    assert all(
        "tilt" in (work_directory / "results" / name).read_text() for name in ("wer.tex", "quality.tsv", "report.html")
    )


def test_markup_in_a_hypothesis_is_escaped_in_the_report(demo, tmp_path, run_command):
    work_directory = shutil.copytree(demo[0], tmp_path / "work", ignore=shutil.ignore_patterns("results", "wav"))
    hypotheses_path = work_directory / "exp/tri1/decode_test_child_wb/hyp.txt"
    hypotheses_path.write_text(hypotheses_path.read_text().replace("\n", " AT&T<script>\n"))
    run_command("wer-table", work_directory, "test_child:wb:tri1", "test_child:nbi:tri1")
    run_command("report", work_directory, "channel=decimate")
    page = (work_directory / "results/report.html").read_text()
    assert "AT&amp;T" in page
    assert "AT&T" not in page
