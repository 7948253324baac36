"""The storage format of per-recording measures: the TSV files of `bwe quality --save` and `bwe analyze --save`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bwe.runtime.tsv import format_tsv, read_tsv, write_tsv
from bwe.runtime.utterances import UtteranceResults

# Measure name -> value; NaN if the measure does not apply to the recording.
type Measures = dict[str, float]

NAME_COLUMN = "name"
# By how much the test recording is later than its reference.
DELAY_COLUMN = "delay_ms"
# The error message for a recording that could not be measured; otherwise empty.
ERROR_COLUMN = "fault"


def write_quality_measures(
    path: Path, recording_names: Iterable[str], measure_names: Sequence[str], results: UtteranceResults[Measures]
) -> None:
    """Write a row for each of `recording_names`. A missing or non-finite value is an empty cell."""
    records = []
    for recording_name in recording_names:
        measures = results.values.get(recording_name, {})
        record = {NAME_COLUMN: recording_name}
        for measure_name in (*measure_names, DELAY_COLUMN):
            value = measures.get(measure_name, math.nan)
            record[measure_name] = f"{value:.6f}" if math.isfinite(value) else ""
        record[ERROR_COLUMN] = results.errors.get(recording_name, "")
        records.append(record)
    write_tsv(path, records)


def read_quality_measures(path: Path) -> UtteranceResults[Measures]:
    results: UtteranceResults[Measures] = UtteranceResults({}, {})
    for record in read_tsv(path):
        recording_name = record.pop(NAME_COLUMN)
        if error_message := record.pop(ERROR_COLUMN):
            results.errors[recording_name] = error_message
        else:
            results.values[recording_name] = _parse_measures(record)
    return results


def serialize_voice_measures(measures_by_name: Mapping[str, Measures]) -> str:
    """Return the text of the file that `write_voice_measures` writes."""
    return format_tsv(_build_voice_records(measures_by_name))


def write_voice_measures(path: Path, measures_by_name: Mapping[str, Measures]) -> None:
    write_tsv(path, _build_voice_records(measures_by_name))


def read_voice_measures(path: Path) -> dict[str, Measures]:
    measures_by_name = {}
    for record in read_tsv(path):
        recording_name = record.pop(NAME_COLUMN)
        measures_by_name[recording_name] = _parse_measures(record)
    return measures_by_name


def _build_voice_records(measures_by_name: Mapping[str, Measures]) -> list[dict[str, str]]:
    records = []
    for recording_name, measures in measures_by_name.items():
        cells = {measure_name: f"{value:.3f}" for measure_name, value in measures.items()}
        records.append({NAME_COLUMN: recording_name} | cells)
    return records


def _parse_measures(cells: Mapping[str, str]) -> Measures:
    return {measure_name: float(cell or "nan") for measure_name, cell in cells.items()}
