"""The demo corpus: synthetic adults and children who say strings of confusable words."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, NamedTuple

from bwe.data.datadir import DataDir
from bwe.data.tables import Table
from bwe.errors import check_input
from bwe.jobs import ALL_CORES, Jobs
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.text import write_lines

# Within a row, words differ in one consonant; S, F and TH are distinguished mainly above 4 kHz.
LEXICON = {
    **{"SEA": "S IY", "SHE": "SH IY", "FEE": "F IY", "TEA": "T IY", "KEY": "K IY"},
    **{"SIN": "S IH N", "FIN": "F IH N", "THIN": "TH IH N", "SHIN": "SH IH N", "TIN": "T IH N"},
    **{"SAW": "S AO", "THAW": "TH AO", "PAW": "P AO"},
    **{"SAT": "S AE T", "FAT": "F AE T", "PAT": "P AE T"},
    **{"SET": "S EH T", "PET": "P EH T", "NET": "N EH T"},
    **{"SUE": "S UW", "ZOO": "Z UW", "TWO": "T UW", "SHOE": "SH UW"},
    **{"MOUSE": "M AW S", "MOUTH": "M AW TH"},
    **{"LEAF": "L IY F", "LEASE": "L IY S", "LEAVE": "L IY V"},
    **{"MOSS": "M AO S", "MOTH": "M AO TH"},
}
WORD_COUNT_RANGE = (4, 8)  # per utterance, inclusive
SNR_RANGE_DB = (22.0, 34.0)


class SpeakerGroup(NamedTuple):
    speaker_count: int
    min_age: int
    max_age: int

    def get_age(self, speaker_index: int) -> int:
        """Ages are evenly spaced from `min_age` to `max_age`."""
        return round(self.min_age + (self.max_age - self.min_age) * speaker_index / (self.speaker_count - 1))


# The index of a set is part of its speakers' random seeds.
GROUP_BY_SET = {
    "train_adult": SpeakerGroup(30, 20, 60),
    "train_child": SpeakerGroup(8, 6, 13),
    "dev_child": SpeakerGroup(6, 6, 13),
    "test_child": SpeakerGroup(10, 6, 13),
    "test_adult": SpeakerGroup(6, 20, 60),
}


@declare_step
def main(
    work_directory: Annotated[Path, "work directory; the corpus is written to its data/"],
    *,
    seed: Annotated[int, "random seed of the voices and the transcripts"] = 0,
    utterances: Annotated[int, "utterances for each speaker"] = 6,
    jobs: Jobs = ALL_CORES,
) -> StepResult:
    """Synthesise the demo corpus and its lexicon. Its error rates do not predict those on real speech."""
    check_input(seed >= 0, f"--seed must be 0 or more, not {seed}")
    check_input(1 <= utterances <= 1000, f"--utterances must be from 1 to 1000, not {utterances}")
    data_root = (work_directory / "data").resolve()

    def write_outputs(output: StepOutput) -> str:
        total_seconds = sum(
            _write_set(set_name, output.directory, data_root, seed, utterances, jobs) for set_name in GROUP_BY_SET
        )
        lexicon_lines = sorted(f"{word} {phones}" for word, phones in LEXICON.items())
        write_lines(output.directory / "local/lexicon.txt", lexicon_lines)
        speaker_count = sum(group.speaker_count for group in GROUP_BY_SET.values())
        return (
            f"{total_seconds / 60:.1f} minutes of SYNTHETIC speech: {speaker_count * utterances} utterances, "
            f"{speaker_count} artificial voices, {len(LEXICON)} words"
        )

    return run_cached_step(write_outputs, data_root, "corpus", [Path(__file__)], (seed, utterances))


def _write_set(
    set_name: str, staging_directory: Path, final_directory: Path, seed: int, utterances_per_speaker: int, jobs: Jobs
) -> float:
    """Write one data directory with its audio, and return its duration in seconds."""
    import numpy as np

    from bwe.audio.files import write_audio
    from bwe.audio.resampling import WIDEBAND_RATE
    from bwe.synthetic.synthesiser import synthesise_utterance
    from bwe.synthetic.voices import draw_voice

    group = GROUP_BY_SET[set_name]
    set_index = list(GROUP_BY_SET).index(set_name)

    def synthesise_speaker(speaker_index: int) -> tuple[dict[str, Table], float]:
        """Write one speaker's audio, and return the speaker's table entries and duration in seconds."""
        rng = np.random.default_rng([seed, set_index, speaker_index])
        speaker = f"{set_name}{speaker_index:02d}"
        gender = "fm"[speaker_index % 2]
        age = group.get_age(speaker_index)
        voice = draw_voice(age, gender, rng)
        tables: dict[str, Table] = {"wav.scp": {}, "text": {}, "utt2spk": {}}
        tables |= {"spk2gender": {speaker: gender}, "spk2age": {speaker: str(age)}}
        sample_count = 0
        for utterance_index in range(utterances_per_speaker):
            utterance = f"{speaker}-{utterance_index:03d}"
            word_count = rng.integers(*WORD_COUNT_RANGE, endpoint=True)
            words = rng.choice(list(LEXICON), word_count)
            snr_db = rng.uniform(*SNR_RANGE_DB)
            pronunciations = [LEXICON[word].split() for word in words]
            samples = synthesise_utterance(pronunciations, voice, rng, snr_db).samples
            relative_path = Path(set_name, "wav", f"{utterance}.wav")
            write_audio(staging_directory / relative_path, [samples], WIDEBAND_RATE)
            tables["wav.scp"][utterance] = str(final_directory / relative_path)
            tables["text"][utterance] = " ".join(words)
            tables["utt2spk"][utterance] = speaker
            sample_count += len(samples)
        return tables, sample_count / WIDEBAND_RATE

    set_tables: dict[str, Table] = defaultdict(dict)
    total_seconds = 0.0
    for speaker_tables, duration_seconds in jobs.map_items(synthesise_speaker, range(group.speaker_count), set_name):
        for table_name, entries in speaker_tables.items():
            set_tables[table_name] |= entries
        total_seconds += duration_seconds
    DataDir(final_directory / set_name, dict(set_tables)).write_directory(staging_directory / set_name)
    return total_seconds
