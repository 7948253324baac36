"""The files of `bwe segment`: a data directory, a TextGrid for each input utterance, and the list of mismatches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from praatio import textgrid

from bwe.asr.graph.phone_table import POSITION_SUFFIXES
from bwe.asr.search.ctm import Interval
from bwe.asr.segmentation.segments import Segmentation, Stretch
from bwe.data.datadir import DataDir, get_key_kind
from bwe.runtime.text import write_lines
from bwe.runtime.tsv import write_tsv

MISMATCH_COLUMNS = ("utterance", "recording", "start", "end", "first_word", "word_count", "text")
# The label of a mismatch without words, since an empty interval of a TextGrid is a gap.
UNTRANSCRIBED_LABEL = "(not in the transcript)"


@dataclass(frozen=True)
class SegmentedUtterance:
    """One utterance of the input. Times count from the start of its recording."""

    transcript: Sequence[str]
    segmentation: Segmentation
    start_seconds: float
    end_seconds: float
    hop_seconds: float

    def get_times(self, stretch: Stretch | Interval) -> tuple[float, float]:
        return (
            round(self.start_seconds + stretch.first_frame * self.hop_seconds, 3),
            round(self.start_seconds + stretch.end_frame * self.hop_seconds, 3),
        )

    def get_text(self, stretch: Stretch) -> str:
        return " ".join(self.transcript[index] for index in stretch.word_indices)

    def write_textgrid(self, path: Path) -> None:
        words, segments, mismatches = self.segmentation
        phones = [phone._replace(label=_remove_position_suffix(phone.label)) for word in words for phone in word.phones]
        intervals_by_tier: dict[str, Iterable[Interval]] = {
            "words": (
                Interval(self.transcript[word.word_index or 0], word.first_frame, word.end_frame) for word in words
            ),
            "phones": phones,
            "segments": map(self._label_stretch, segments),
            "mismatches": (self._label_stretch(item) for item in mismatches if item.end_frame > item.first_frame),
        }
        grid = textgrid.Textgrid()
        for name, intervals in intervals_by_tier.items():
            entries = [(*self.get_times(interval), interval.label) for interval in intervals]
            grid.addTier(textgrid.IntervalTier(name, entries, 0, self.end_seconds))
        path.parent.mkdir(exist_ok=True)
        grid.save(str(path), format="long_textgrid", includeBlankSpaces=True)

    def _label_stretch(self, stretch: Stretch) -> Interval:
        return Interval(self.get_text(stretch) or UNTRANSCRIBED_LABEL, stretch.first_frame, stretch.end_frame)


def _remove_position_suffix(phone_name: str) -> str:
    return phone_name.rpartition("_")[0] if phone_name.endswith(POSITION_SUFFIXES) else phone_name


def create_segmented_data(data: DataDir, results: Mapping[str, SegmentedUtterance]) -> DataDir:
    """Return `data` with an utterance for each segment, which inherits its parent's entries in the other tables."""
    parents = {}
    segments = {}
    text = {}
    for utterance, result in results.items():
        for segment in result.segmentation.segments:
            start_seconds, end_seconds = result.get_times(segment)
            segment_id = f"{utterance}-{round(start_seconds * 100):07d}-{round(end_seconds * 100):07d}"
            parents[segment_id] = utterance
            segments[segment_id] = f"{data.get_recording(utterance)} {start_seconds} {end_seconds}"
            text[segment_id] = result.get_text(segment)
    tables = data.select_utterances(parents.values()).tables
    for name, table in tables.items():
        if get_key_kind(name) == "utterance":
            tables[name] = {segment_id: table[parent] for segment_id, parent in parents.items() if parent in table}
    return DataDir(data.path, tables | {"segments": segments, "text": text})


def write_mismatches(path: Path, data: DataDir, results: Mapping[str, SegmentedUtterance]) -> None:
    rows = []
    for utterance, result in results.items():
        for mismatch in result.segmentation.mismatches:
            cells = (
                utterance,
                data.get_recording(utterance),
                *(f"{seconds:.2f}" for seconds in result.get_times(mismatch)),
                str(mismatch.word_indices.start + 1),
                str(len(mismatch.word_indices)),
                result.get_text(mismatch),
            )
            rows.append(dict(zip(MISMATCH_COLUMNS, cells, strict=True)))
    if rows:
        write_tsv(path, rows)
    else:
        write_lines(path, ["\t".join(MISMATCH_COLUMNS)])
