"""A small grid on synthetic speech: adding to it, running one cell alone, and a cell that fails."""

import pytest

from bwe.runtime.tsv import read_tsv
from tests.support.commands import run_script

SMALL_OPTIONS = ("--utterances", 2, "--models", "tri1", "--leaves", 100, "--gaussians", 300)
SWEEP = "noise:level=-40,-5"


def run_demo(work_directory, *options, status=0):
    return run_script("recipes/demo/run.sh", "--work", work_directory, *SMALL_OPTIONS, *options, status=status)


def read_rows(work_directory):
    rows = read_tsv(work_directory / "results/wer.tsv")
    return {(row["condition"], row["channel"]): row for row in rows if row["set"] == "test_child"}


def read_mtimes(work_directory):
    patterns = ("final.mdl", "HCLG.npz", "feats.scp", "weights.conf", "hyp.txt")
    return {path: path.stat().st_mtime_ns for pattern in patterns for path in work_directory.rglob(pattern)}


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    """A run with one channel, and then one with a second channel and an extender that fails."""
    work_directory = tmp_path_factory.mktemp("grid") / "my work"
    run_demo(work_directory, "--methods", f"{SWEEP} oracle")
    first_rows, first_mtimes = read_rows(work_directory), read_mtimes(work_directory)
    options = ("--methods", f"{SWEEP} oracle", "--channel", "decimate g711u", "--extender", "bad=cmd:false {in} {out}")
    return work_directory, first_rows, first_mtimes, run_demo(work_directory, *options, status=1)


def test_new_channel_changes_no_earlier_file_or_row(grid):
    work_directory, first_rows, first_mtimes, _ = grid
    rows, mtimes = read_rows(work_directory), read_mtimes(work_directory)
    assert first_rows.items() <= rows.items()
    assert first_mtimes.items() <= mtimes.items()
    assert all("@g711u" in str(path) for path in mtimes.keys() - first_mtimes.keys())
    assert len(rows) == 2 * len(first_rows) - 1


def test_failed_cells_are_reported_last_and_named_in_the_table(grid):
    work_directory, *_, output = grid
    assert "extend dev_child bad@g711u" in "".join(output.splitlines()[-4:])
    assert "FAILED, and left out: test_child bad@decimate" in (work_directory / "results/wer.md").read_text()
    assert "Traceback" not in output


def test_sweep_marks_its_best_development_wer_and_the_oracle_is_a_bound(grid):
    rows = read_rows(grid[0])
    for channel in ("decimate", "g711u"):
        sweep = [row for (name, row_channel), row in rows.items() if ":" in name and row_channel == channel]
        sweep.sort(key=lambda row: float(row["dev_wer"]))
        assert [row["chosen"] for row in sweep] == ["yes", "no"]
        assert (rows["oracle", channel]["annotation"], rows["oracle", channel]["chosen"]) == ("bound", "")
        assert float(rows["oracle", channel]["wer"]) < min(float(row["wer"]) for row in sweep)


def test_cell_alone_in_a_new_directory_has_the_same_hypotheses(grid, tmp_path):
    run_demo(tmp_path, "--methods", "noise:level=-5", "--channel", "g711u", "--stop-stage", 9)
    expected_path = grid[0] / read_rows(grid[0])["noise:level=-5", "g711u"]["hyp"]
    assert (tmp_path / "exp/tri1/decode_test_child_noise:level=-5/hyp.txt").read_text() == expected_path.read_text()
