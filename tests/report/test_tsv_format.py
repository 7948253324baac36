from pathlib import Path

import pytest

from bwe.evaluate.quality_summary import QUALITY_MEASURES, QualitySummary
from bwe.experiment.condition import Condition, Transform
from bwe.experiment.result_rows import BaselineComparison, QualityRow, WerEstimate, WerRow
from bwe.report.tables import build_wer_table
from bwe.report.tsv_format import read_quality_rows, read_wer_rows, write_quality_rows, write_wer_rows

ESTIMATE = WerEstimate(12.5, 10.25, 14.75, "speaker", 200, 15, 7, 3)
EXTENDED = Condition.from_name("test", "net", "tri1", "gsm")


def create_wer_row(condition, comparison):
    return WerRow(condition, ESTIMATE, Path("exp/hyp.txt"), 2, 0, -1.5, comparison)


@pytest.mark.parametrize(
    "condition",
    [
        EXTENDED,
        Condition.from_name("test", "nb", "tri1_nb", "amr"),
        Condition.from_name("test", "wb+vtln_speaker", "tri3"),
        Condition.from_name("test", "baseline", "word"),
        Condition("test", "gsm", (Transform("vtln_speaker"),), "tri1_nb"),
        Condition("test", None, (Transform("custom"),), "tri1", "voice"),
    ],
)
def test_wer_rows_round_trip(tmp_path, condition):
    rows = [create_wer_row(condition, BaselineComparison("nbi", 37.5, 2e-05, 4e-05)), create_wer_row(condition, None)]
    write_wer_rows(tmp_path / "wer.tsv", rows)
    assert read_wer_rows(tmp_path / "wer.tsv") == rows


def test_quality_rows_round_trip_with_zero_and_missing_means(tmp_path):
    means = dict.fromkeys(QUALITY_MEASURES) | {"lsd": 3.125, "segsnr": 0.0}
    rows = [QualityRow(Condition.from_name("test", "net", "", "gsm"), QualitySummary(means, 30, 2, 0))]
    write_quality_rows(tmp_path / "quality.tsv", rows)
    assert read_quality_rows(tmp_path / "quality.tsv") == rows


@pytest.mark.parametrize(("holm_p_value", "expected"), [(0.00099, "<0.001"), (0.000999, "0.001"), (0.0314, "0.031")])
def test_displayed_p_value_is_limited_after_rounding(holm_p_value, expected):
    (cells,) = build_wer_table([create_wer_row(EXTENDED, BaselineComparison("nbi", 1, 1e-4, holm_p_value))])
    assert (cells["p (Holm)"], cells["S/D/I"]) == (expected, "15/7/3")
    assert not {"p (uncorrected)", "errors removed %"} & cells.keys()
