"""The command `segment`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

from bwe.asr.options import SegmentationOptions
from bwe.audio.options import AudioChannel
from bwe.data.audio_paths import format_channel_location
from bwe.data.datadir import TABLE_FORMATS, DataDir, list_metadata_tables
from bwe.data.normalisation import normalise_text
from bwe.data.side_files import SideFiles, log_omitted_files
from bwe.errors import InputError, check_input, log_item_warning
from bwe.jobs import Jobs
from bwe.runtime.artifacts import LANG_FILE, MODEL_FILE, UNADAPTED_MODEL_FILE
from bwe.runtime.step_cache import StepOutput, StepResult, require_distinct, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.text import read_lines
from bwe.runtime.utterances import enforce_failure_policy

if TYPE_CHECKING:
    from bwe.asr.segmentation.outputs import SegmentedUtterance
    from bwe.asr.segmentation.recording import RecordingAligner
    from bwe.data.audio_source import AudioSource

MISMATCH_FILE = "mismatches.tsv"
TEXTGRID_DIRECTORY = "textgrids"


@declare_step
def segment_recordings(
    input_path: Annotated[Path, "audio file, or data directory whose text has each recording's whole transcript"],
    lang_dir: Annotated[Path, "lang directory"],
    model_dir: Annotated[Path, "directory with final.mdl"],
    output_dir: Annotated[Path, "data directory to create"],
    *,
    text: Annotated[Path | None, "plain-text transcript of the audio file (default: NAME.txt beside it)"] = None,
    audio_channel: AudioChannel = None,
    options: SegmentationOptions,
    jobs: Jobs,
) -> StepResult:
    """Align long recordings with their transcripts, and cut them into a data directory with segments.

    OUTPUT-DIR also gets textgrids/, with word and phone times, and mismatches.tsv. That lists the stretches in which
    audio and transcript differ; they are in no segment.
    """
    require_distinct(output_dir, input_path, lang_dir, model_dir)
    if input_path.is_dir():
        check_input(text is None, f"--text is for one audio file; {input_path} has its transcripts in the file 'text'")
        data = DataDir.read(input_path, ("wav.scp", "segments", "text", *list_metadata_tables(input_path)))
        side_files = SideFiles.read_directory(input_path)
    else:
        data = _create_single_recording_data(input_path, text or input_path.with_suffix(".txt"), audio_channel)
        side_files = SideFiles({})
    transcripts = {utterance: normalise_text(" ".join(words)) for utterance, words in data.transcripts().items()}

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.segmentation.outputs import create_segmented_data, write_mismatches
        from bwe.asr.segmentation.recording import RecordingAligner

        aligner = RecordingAligner.read_directories(lang_dir, model_dir, options, jobs)
        words = {word for transcript in transcripts.values() for word in transcript}
        log_item_warning(
            "words that are not in the lexicon, and match any sound (see bwe g2p)",
            (word for word in words if not aligner.lang.get_word_id(word)),
        )
        results = _segment_utterances(aligner, data, transcripts, audio_channel)
        segmented_data = create_segmented_data(data, results)
        check_input(
            segmented_data.utterances,
            f"no part of {input_path} matches its transcript; check that they belong together, and suit {model_dir}",
        )
        segmented_data.write_directory(output.directory)
        side_files.select_recordings(segmented_data).write_directory(output.directory)
        write_mismatches(output.directory / MISMATCH_FILE, data, results)
        for utterance, result in results.items():
            result.write_textgrid(output.directory / TEXTGRID_DIRECTORY / f"{quote(utterance, safe='')}.TextGrid")
        aligned_count = sum(len(result.segmentation.words) for result in results.values())
        mismatch_count = sum(len(result.segmentation.mismatches) for result in results.values())
        return (
            f"{output_dir}: {len(segmented_data.utterances)} segments with {aligned_count} of "
            f"{sum(map(len, transcripts.values()))} words; {mismatch_count} mismatches in {MISMATCH_FILE}"
        )

    model_files = [lang_dir / LANG_FILE, model_dir / MODEL_FILE, model_dir / UNADAPTED_MODEL_FILE]
    inputs: list[Path | str] = [data.compute_fingerprint(), repr(side_files), *model_files]
    settings = (options, audio_channel)
    result = run_cached_step(write_outputs, output_dir, "data", inputs, settings, displaced_names=TABLE_FORMATS)
    if input_path.is_dir():
        log_omitted_files(input_path, output_dir)
    return result


def _create_single_recording_data(audio_path: Path, transcript_path: Path, channel_index: int | None) -> DataDir:
    check_input(audio_path.is_file(), f"{audio_path} does not exist; check the path")
    check_input(transcript_path.is_file(), f"{transcript_path} does not exist; specify the transcript with --text")
    recording = "_".join(audio_path.stem.split())
    transcript = " ".join(line for _, line in read_lines(transcript_path, is_prose=True))
    location = (
        os.path.abspath(audio_path) if channel_index is None else format_channel_location(audio_path, channel_index)
    )
    tables = {"utt2spk": {recording: recording}, "wav.scp": {recording: location}, "text": {recording: transcript}}
    return DataDir(audio_path, tables)


def _segment_utterances(
    aligner: "RecordingAligner", data: DataDir, transcripts: Mapping[str, Sequence[str]], channel_index: int | None
) -> "dict[str, SegmentedUtterance]":
    """Process one utterance at a time, since each one's windows already run in parallel."""
    results = {}
    errors = {}
    for utterance, source in data.sources().items():
        try:
            results[utterance] = _segment_utterance(aligner, source, transcripts[utterance], channel_index)
        except InputError as error:
            errors[utterance] = str(error)
    enforce_failure_policy(data.path, errors, len(transcripts))
    return results


def _segment_utterance(
    aligner: "RecordingAligner", source: "AudioSource", transcript: Sequence[str], channel_index: int | None
) -> "SegmentedUtterance":
    from bwe.asr.segmentation.frames import RecordingFrames
    from bwe.asr.segmentation.outputs import SegmentedUtterance
    from bwe.asr.segmentation.segments import segment_words
    from bwe.audio.files import open_audio

    word_ids = [aligner.lang.get_word_id(word) for word in transcript]
    check_input(any(word_ids), "its transcript has no word of the lexicon; check the text and the lang directory")
    with open_audio(source, channel_index) as audio:
        frames = RecordingFrames.from_audio(audio, aligner.model.pipeline)
        end_seconds = source.start_seconds + len(audio) / audio.sample_rate
    segmentation = segment_words(aligner.align_recording(frames, word_ids), word_ids, frames, aligner.options)
    return SegmentedUtterance(transcript, segmentation, source.start_seconds, end_seconds, frames.hop_seconds)
