"""The command `import`."""

from pathlib import Path
from typing import Annotated

from bwe.data.datadir import TABLE_FORMATS, DataDir
from bwe.data.importing import SpeakerRule, import_audio_directory
from bwe.errors import check_input, log_item_warning
from bwe.runtime.options import REPEATED
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import declare_step


@declare_step
def import_recordings(
    audio_directory: Annotated[Path, "directory of recordings, searched recursively"],
    output_directory: Annotated[Path, "data directory to create"],
    *,
    text: Annotated[tuple[Path, ...], "list, spreadsheet, TextGrid or directory; repeatable", REPEATED] = (),
    speakers: Annotated[SpeakerRule, "folder, prefix (a name up to its first - or _) or none"] = "folder",
    tier: Annotated[tuple[str, ...], "TextGrid tier of speech (default: chosen by name); repeatable", REPEATED] = (),
    keep_punctuation: Annotated[bool, "do not normalise the transcripts"] = False,
) -> StepResult:
    """Create a data directory from a directory of audio files with transcripts.

    Without --text, the transcript of NAME.wav comes from NAME.txt, NAME.lab or NAME.TextGrid, or from a list in the
    directory that is named text, transcripts.txt, metadata.csv or similar. A .csv or .tsv file has a header with the
    columns 'file', 'text' and optionally 'speaker', or is in LJSpeech's form. A TextGrid gives an utterance for each
    interval, and a speaker for each tier, taken from that speaker's channel. The audio files are not copied.
    """
    check_input(
        not output_directory.resolve().is_relative_to(audio_directory.resolve()),
        f"{output_directory} is inside {audio_directory}; make it somewhere else",
    )
    data, excluded_by_reason = import_audio_directory(audio_directory, text, speakers, keep_punctuation, tier)

    def write_outputs(output: StepOutput) -> str:
        from bwe.audio.headers import summarize_audio_headers
        from bwe.audio.speaker_channels import select_speaker_channels

        mono_data = select_speaker_channels(data)
        mono_data.write_directory(output.directory)
        for reason, names in excluded_by_reason.items():
            log_item_warning(reason, names)
        audio_summary, errors = summarize_audio_headers(mono_data.sources(), audio_directory)
        log_item_warning("unreadable recordings, kept so that they count in a WER", errors.values())
        return f"{DataDir(output_directory, data.tables).format_summary()}: {audio_summary}"

    inputs: list[Path | str] = [data.compute_fingerprint(), repr(excluded_by_reason), *filter(Path.is_file, text)]
    return run_cached_step(write_outputs, output_directory, "data", inputs, displaced_names=TABLE_FORMATS)
