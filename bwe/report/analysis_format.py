"""The rows of the error analysis to and from their TSV files."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from bwe.experiment.analysis.rows import (
    ChangedUtterance,
    ConfusionRow,
    DistortionRow,
    Effect,
    ErrorAnalysis,
    PhoneErrorRow,
)
from bwe.experiment.condition import Condition
from bwe.report.analysis_files import (
    ANALYSIS_TABLE_CAPTIONS,
    CHANGED_UTTERANCES_FILE,
    DISTORTION_FILE,
    PHONE_CONFUSIONS_FILE,
    PHONE_ERRORS_FILE,
    WORD_CONFUSIONS_FILE,
)
from bwe.report.file_names import GROUP_FILES
from bwe.report.group_format import write_group_rows
from bwe.report.tsv_format import WER_FORMAT, Cells, format_condition_cells, format_number, parse_condition
from bwe.runtime.tsv import read_tsv, write_tsv

LSD_FORMAT = ".2f"


def write_analysis_tables(output_directory: Path, analysis: ErrorAnalysis) -> None:
    """Write each table that has rows."""
    tables = {
        PHONE_ERRORS_FILE: list(map(_format_phone_error_row, analysis.phone_error_rows)),
        DISTORTION_FILE: list(map(_format_distortion_row, analysis.distortion_rows)),
        WORD_CONFUSIONS_FILE: list(map(_format_confusion_row, analysis.word_confusions)),
        PHONE_CONFUSIONS_FILE: list(map(_format_confusion_row, analysis.phone_confusions)),
        CHANGED_UTTERANCES_FILE: list(map(_format_changed_utterance, analysis.changed_utterances)),
    }
    for file_name, table in tables.items():
        if table:
            write_tsv(output_directory / file_name, table)
    if analysis.pitch_rows:
        write_group_rows(output_directory / GROUP_FILES["pitch"], "pitch", analysis.pitch_rows)


def read_analysis_tables(results_directory: Path) -> dict[str, list[Cells]]:
    """Return file name -> rows, for the files of ANALYSIS_TABLE_CAPTIONS that exist.

    `parse_condition` gives a row's condition.
    """
    paths = [results_directory / file_name for file_name in ANALYSIS_TABLE_CAPTIONS]
    return {path.name: read_tsv(path) for path in paths if path.exists()}


def read_changed_utterances(results_directory: Path) -> list[ChangedUtterance]:
    """Return the helped and then the harmed utterances of each condition, largest change first."""
    path = results_directory / CHANGED_UTTERANCES_FILE
    return list(map(_parse_changed_utterance, read_tsv(path))) if path.exists() else []


def _format_key(condition: Condition) -> Cells:
    return format_condition_cells(condition) | {"channel": condition.channel or ""}


def _format_phone_error_row(row: PhoneErrorRow) -> Cells:
    counts = row.counts
    return _format_key(row.condition) | {
        "class": row.phone_class,
        "per": format_number(counts.error_rate, WER_FORMAT),
        "phones": str(counts.reference_count),
        "sub": str(counts.substitution_count),
        "del": str(counts.deletion_count),
        "ins": str(counts.insertion_count),
        "against": row.baseline.name if row.baseline else "",
        "gain": format_number(row.gain, WER_FORMAT),
    }


def _format_distortion_row(row: DistortionRow) -> Cells:
    return _format_key(row.condition) | {
        "class": row.phone_class,
        "lsd": format(row.lsd_db, LSD_FORMAT),
        "frames": str(row.frame_count),
        "sampled_utterances": str(row.utterance_count),
        "set_utterances": str(row.set_utterance_count),
    }


def _format_confusion_row(row: ConfusionRow) -> Cells:
    return _format_key(row.condition) | {
        "reference": row.reference,
        "hypothesis": row.hypothesis,
        "count": str(row.count),
        "occurrences": str(row.reference_count),
        "against": row.baseline.name if row.baseline else "",
        "against_count": format_number(row.baseline_count, "d"),
    }


def _format_changed_utterance(row: ChangedUtterance) -> Cells:
    return _format_key(row.condition) | {
        "effect": row.effect,
        "utterance": row.utterance,
        "gain": str(row.gain),
        "errors": str(row.error_count),
        "against": row.baseline.name,
        "against_channel": row.baseline.channel or "",
        "against_errors": str(row.baseline_error_count),
        "reference": row.reference,
        "hypothesis": row.hypothesis,
        "against_hypothesis": row.baseline_hypothesis,
        "audio": row.audio_location,
        "against_audio": row.baseline_audio_location,
        "original_audio": row.original_audio_location,
    }


def _parse_changed_utterance(cells: Cells) -> ChangedUtterance:
    condition = parse_condition(cells)
    baseline = parse_condition(cells | {"condition": cells["against"], "channel": cells["against_channel"]})
    return ChangedUtterance(
        condition,
        replace(baseline, model=condition.wideband_model),
        effect=cast(Effect, cells["effect"]),
        utterance=cells["utterance"],
        error_count=int(cells["errors"]),
        baseline_error_count=int(cells["against_errors"]),
        reference=cells["reference"],
        hypothesis=cells["hypothesis"],
        baseline_hypothesis=cells["against_hypothesis"],
        audio_location=cells["audio"],
        baseline_audio_location=cells["against_audio"],
        original_audio_location=cells["original_audio"],
    )
