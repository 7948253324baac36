"""`bwe segment` on utterances joined into one recording, against aligning the same utterances one by one.

Usage: python -m benchmarks.segmentation WORK SCRATCH MODEL SET ...

WORK is a finished speechocean762 work directory, and is only read. MODEL is a directory in WORK/exp, and each SET one
in WORK/data. SCRATCH receives the recording and the outputs.
"""

import os
import random
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from praatio import textgrid

from benchmarks.timing import time_command
from bwe.audio.files import read_audio, write_audio
from bwe.data.datadir import DataDir
from bwe.data.operations import combine_data_dirs
from bwe.runtime.text import read_lines, write_lines
from bwe.runtime.tsv import read_tsv

SAMPLE_RATE = 16000
PAUSE_RANGE_SECONDS = (0.4, 1.6)
NOISE_WINDOW_SAMPLES = 2048
TOLERANCE_SECONDS = 0.1
REPLACED_SHARE = 0.05
REPLACED_WORD_RANGE = (5, 20)
# The transcripts of this set replace parts of the recording's.
OTHER_TEXT_SET = "train_adult"


class Reference(NamedTuple):
    words: list[str]
    times: np.ndarray  # (words, 2): start and end seconds; NaN in an utterance that did not align


def synthesise_pause(samples, rng):
    """Noise with the spectrum and level of the quietest window of `samples` that is not digital silence."""
    windows = np.lib.stride_tricks.sliding_window_view(samples, NOISE_WINDOW_SAMPLES)[:: NOISE_WINDOW_SAMPLES // 4]
    is_recorded = (np.diff(windows) != 0).mean(1) > 0.5
    quietest = windows[np.where(is_recorded, windows.std(1), np.inf).argmin()]
    magnitudes = np.abs(np.fft.rfft(quietest * np.hanning(NOISE_WINDOW_SAMPLES)))
    impulse_response = np.fft.fftshift(np.fft.irfft(magnitudes)) * np.hanning(NOISE_WINDOW_SAMPLES)
    sample_count = round(rng.uniform(*PAUSE_RANGE_SECONDS) * SAMPLE_RATE)
    noise = np.convolve(rng.standard_normal(sample_count + NOISE_WINDOW_SAMPLES), impulse_response, "valid")
    return (noise * quietest.std() / noise.std()).astype(np.float32)


def write_joined_recording(data, path):
    """Return the start time of each utterance, and the duration."""
    rng = np.random.default_rng(0)
    blocks = []
    start_seconds = {}
    sample_count = 0
    for utterance, source in data.sources().items():
        samples, _ = read_audio(source)
        start_seconds[utterance] = sample_count / SAMPLE_RATE
        blocks.append(np.concatenate([samples, synthesise_pause(samples, rng)]))
        sample_count += len(blocks[-1])
    write_audio(path, blocks, SAMPLE_RATE)
    return start_seconds, sample_count / SAMPLE_RATE


def align_separately(data, start_seconds, lang, model, directory, delay_seconds=0.0):
    """Align each utterance with its true speaker's CMVN and fMLLR, omitting its first `delay_seconds`."""
    data = data.select_tables(["utt2spk", "wav.scp", "text"])
    data.tables["segments"] = {utterance: f"{utterance} {delay_seconds} -1" for utterance in data.utterances}
    data.write_directory(directory)
    time_command("bwe", "make-mfcc", "--config", Path(__file__).parents[1] / "conf/mfcc.conf", directory)
    time_command("bwe", "compute-cmvn-stats", directory)
    time_command("bwe", "align-fmllr", directory, lang, model, directory / "ali")
    time_command("bwe", "get-ctm", directory, lang, directory / "ali")
    times = {}
    for _, line in read_lines(directory / "ali/ctm"):
        utterance, _, start, duration, _ = line.split()
        word_start = start_seconds[utterance] + float(start)
        times.setdefault(utterance, []).append((word_start, word_start + float(duration)))
    transcripts = data.transcripts()
    rows = [times.get(utterance, [(np.nan, np.nan)] * len(words)) for utterance, words in transcripts.items()]
    return Reference([word for words in transcripts.values() for word in words], np.concatenate(rows))


def replace_stretches(words, other_words):
    """Overwrite REPLACED_SHARE of `words` in separate stretches, which ignore utterance boundaries."""
    rng = random.Random(0)
    words = list(words)
    stretch_count = round(REPLACED_SHARE * len(words) / np.mean(REPLACED_WORD_RANGE))
    spacing = len(words) // stretch_count
    stretches = []
    for index in range(stretch_count):
        length = rng.randint(*REPLACED_WORD_RANGE)
        start = index * spacing + rng.randrange(spacing - length)
        other_start = rng.randrange(len(other_words) - length)
        words[start : start + length] = other_words[other_start : other_start + length]
        stretches.append(slice(start, start + length))
    return words, stretches


def read_word_times(directory, word_count):
    """Return (words, 2) times, with NaN for each listed word, and the rows of mismatches.tsv."""
    mismatches = read_tsv(directory / "mismatches.tsv")
    is_listed = np.zeros(word_count, bool)
    for row in mismatches:
        first_index = int(row["first_word"]) - 1
        is_listed[first_index : first_index + int(row["word_count"])] = True
    (path,) = directory.glob("textgrids/*.TextGrid")
    entries = textgrid.openTextgrid(str(path), includeEmptyIntervals=False).getTier("words").entries
    times = np.full((word_count, 2), np.nan)
    times[~is_listed] = [(entry.start, entry.end) for entry in entries]
    return times, mismatches


def get_child_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def run_segment(audio_path, words, lang, model, directory):
    write_lines(transcript_path := directory.with_suffix(".txt"), [" ".join(words)])
    start_cpu_seconds = get_child_cpu_seconds()
    seconds, megabytes = time_command("bwe", "segment", "--text", transcript_path, audio_path, lang, model, directory)
    cpu_seconds = get_child_cpu_seconds() - start_cpu_seconds
    times, mismatches = read_word_times(directory, len(words))
    print(f"{directory.name}: {seconds:.0f} s, {cpu_seconds:.0f} s of CPU, {megabytes:.0f} MB")
    print(f"  mismatches listed: {len(mismatches)}")
    return times


def format_agreement(times, reference_times):
    """A word without a time counts as two wrong boundaries."""
    errors = np.abs(times - reference_times)[~np.isnan(reference_times)]
    return f"{(errors <= TOLERANCE_SECONDS + 1e-6).mean():.2%} of {errors.size} boundaries within {TOLERANCE_SECONDS} s"


def main(work_directory, scratch_directory, model_name, *set_names):
    lang = work_directory / "data/lang"
    model = work_directory / "exp" / model_name
    data = combine_data_dirs([DataDir.read(work_directory / "data" / name, ["wav.scp", "text"]) for name in set_names])
    audio_path = scratch_directory / "joined.wav"
    start_seconds, duration_seconds = write_joined_recording(data, audio_path)
    reference = align_separately(data, start_seconds, lang, model, scratch_directory / "separate")
    print(f"{duration_seconds / 60:.1f} minutes, {len(data.speakers)} speakers, {len(reference.words)} words")
    delayed = align_separately(data, start_seconds, lang, model, scratch_directory / "delayed", delay_seconds=0.005)
    print("one by one, with frames 5 ms later:", format_agreement(delayed.times, reference.times))

    times = run_segment(audio_path, reference.words, lang, model, scratch_directory / "correct")
    print("  against one by one:", format_agreement(times, reference.times))
    print(f"  words listed: {np.isnan(times[:, 0]).mean():.2%}")

    other_transcripts = DataDir.read(work_directory / "data" / OTHER_TEXT_SET).transcripts().values()
    edited_words, stretches = replace_stretches(
        reference.words, [word for words in other_transcripts for word in words]
    )
    edited_times = run_segment(audio_path, edited_words, lang, model, scratch_directory / "replaced")
    is_listed = np.isnan(edited_times[:, 0])
    is_replaced = np.zeros(len(edited_words), bool)
    for stretch in stretches:
        is_replaced[stretch] = True
    print(f"  stretches listed: {sum(is_listed[stretch].any() for stretch in stretches)} of {len(stretches)}")
    print(f"  words listed: {is_listed[is_replaced].mean():.2%} of {is_replaced.sum()} replaced, ", end="")
    print(f"{is_listed[~is_replaced].mean():.2%} of the others")
    for label, other_times in (("one by one", reference.times), ("the correct transcript", times)):
        print(f"  the others against {label}:", format_agreement(edited_times[~is_replaced], other_times[~is_replaced]))


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), *sys.argv[3:])
