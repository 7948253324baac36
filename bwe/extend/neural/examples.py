"""Training examples: warped, tilted and coded copies of each speaker's utterances, and of sounds that are not speech.

Resampling raises every frequency by a factor. The frames of the copy are then taken at a hop that is shorter by that
factor, so they keep the speaking rate and the alignment of the original.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bwe.audio.channel_names import Channel
from bwe.audio.resampling import WIDEBAND_RATE, interpolate_narrowband, resample_audio
from bwe.audio.samples import require_samples
from bwe.dsp.filters import apply_preemphasis
from bwe.errors import check_input
from bwe.extend.components.frames import POWER_FLOOR, compute_spectrogram
from bwe.extend.neural.analysis import INPUT_HOP_SAMPLES, FrameAnalysis, compute_input_spectrogram
from bwe.extend.neural.carriers import BAND_COUNT, design_band_filters
from bwe.extend.neural.corpus import TrainingUtterance
from bwe.extend.neural.nonspeech import generate_nonspeech
from bwe.extend.options import NetworkOptions
from bwe.extend.training import simulate_received_speech, trim_to_even_length
from bwe.features.pitch import rapt
from bwe.jobs import Jobs, split_batches

if TYPE_CHECKING:
    from bwe.extend.neural.recogniser import FrozenRecogniser

# A speaker with more utterances is split, which bounds the memory of a job.
MAX_SPEAKER_UTTERANCES = 40
# A warp is reduced so that it raises the speaker's median pitch no higher than a young child's.
MAX_WARPED_PITCH_HZ = 300.0
PITCH_SAMPLES = 5 * WIDEBAND_RATE
# Each copy's warp is raised by a random fraction, up to this.
WARP_JITTER = 0.04
# The limit on the coefficient of the random first-order filter: ±4.5 dB from 0 to 8 kHz.
MAX_TILT = 0.25
# The share of the training batches that is not speech, and the number of such sounds for each utterance.
NONSPEECH_SHARE = 0.05
NONSPEECH_PER_UTTERANCE = 0.15
# The bound on the density of each band for such sounds, relative to the input's mean density in the frame: -20 dB.
NONSPEECH_LOG_RATIO = -4.6
# The alignment of a frame that has no pdf. It equals the UNALIGNED of `bwe.asr`, which `net` does not import.
NO_PDF = -1

type FrameArrays = dict[str, np.ndarray]


class TrainingExample(NamedTuple):
    """The concatenated frames of one copy of one speaker. `frames` has the fields of FrameAnalysis, and:

    targets         (frames, BAND_COUNT): the true log densities less `reference_levels`; if not speech, their bound
    speech_levels   (frames,): the log of the utterance's mean density
    and, for speech with a recogniser:
    pdfs            (frames,)
    input_mel       (frames, 2, filters): log(1 + `FrozenRecogniser.split_mel_energies`)
    wideband_mel    (frames, filters): the original's log filter-bank outputs, less their mean over the example
    """

    frames: FrameArrays
    is_telephone_band: bool
    is_speech: bool
    corpus_index: int

    @property
    def frame_count(self) -> int:
        return len(self.frames["targets"])


@dataclass(frozen=True)
class ExampleFactory:
    # The received 8 kHz samples and the hop -> their analysis.
    analyse_received: Callable[[np.ndarray, int], FrameAnalysis]
    channel: Channel
    options: NetworkOptions
    recogniser: "FrozenRecogniser | None"

    def create_examples(self, utterances: Sequence[TrainingUtterance], jobs: Jobs) -> list[TrainingExample]:
        """Return the examples for up to `options.utterances` of `utterances`, and for sounds that are not speech."""
        indices = np.random.default_rng(self.options.seed).permutation(len(utterances))[: self.options.utterances]
        by_speaker = defaultdict(list)
        for utterance in map(utterances.__getitem__, sorted(indices.tolist())):
            by_speaker[utterance.corpus_index, utterance.speaker].append(utterance)
        speakers = [batch for group in by_speaker.values() for batch in split_batches(group, MAX_SPEAKER_UTTERANCES)]
        copies = jobs.map_items(self._create_speaker_examples, list(enumerate(speakers)), "Analysing")
        examples = [example for speaker_copies in copies for example in speaker_copies]
        check_input(examples, "the training utterances are all silent or empty; specify speech")
        sound_indices = range(round(NONSPEECH_PER_UTTERANCE * len(indices)))
        return [*examples, *jobs.map_items(self._create_nonspeech_example, sound_indices)]

    def _create_speaker_examples(self, speaker: tuple[int, Sequence[TrainingUtterance]]) -> list[TrainingExample]:
        speaker_index, utterances = speaker
        signals = [require_samples(utterance.read_samples(), "a training utterance") for utterance in utterances]
        transcripts = [utterance.words for utterance, samples in zip(utterances, signals) if samples[1:].any()]
        signals = [samples for samples in signals if samples[1:].any()]
        if not signals:
            return []
        alignments = self.recogniser.align_speaker(signals, transcripts) if self.recogniser else [None] * len(signals)
        max_warp = _compute_max_warp(np.concatenate(signals)[:PITCH_SAMPLES])

        generator = np.random.default_rng([self.options.seed, speaker_index])
        examples = []
        for copy_index, speed in enumerate(self.options.speeds):
            channel = self._select_channel(speaker_index + copy_index)
            warp = min(speed, max_warp) * (1 + WARP_JITTER * generator.random())
            hop_samples = max(round(INPUT_HOP_SAMPLES / warp), 1)
            tilt = generator.uniform(-MAX_TILT, MAX_TILT)
            copies = [
                self._compute_speech_frames(_perturb_speech(samples, hop_samples, tilt), pdfs, channel, hop_samples)
                for samples, pdfs in zip(signals, alignments)
            ]
            frames = {name: np.concatenate([copy[name] for copy in copies]) for name in copies[0]}
            if self.recogniser and frames["is_nonsilent"].any():
                frames["wideband_mel"] -= frames["wideband_mel"][frames["is_nonsilent"]].mean(axis=0)
            examples.append(
                TrainingExample(_compress_frames(frames), channel != "decimate", True, utterances[0].corpus_index)
            )
        return examples

    def _create_nonspeech_example(self, sound_index: int) -> TrainingExample:
        channel: Channel = "telephone" if sound_index % 2 else "decimate"
        wideband = generate_nonspeech(np.random.default_rng([self.options.seed, sound_index, 1]))
        received = simulate_received_speech(wideband, channel)
        densities = compute_input_spectrogram(received, INPUT_HOP_SAMPLES).mean(axis=1, keepdims=True)
        bounds = np.exp(NONSPEECH_LOG_RATIO) * densities.repeat(BAND_COUNT, axis=1)
        frames = self._compute_frames(received, bounds, INPUT_HOP_SAMPLES)
        return TrainingExample(_compress_frames(frames), channel != "decimate", False, 0)

    def _select_channel(self, index: int) -> Channel:
        """Alternate between `decimate` and the next of the telephone channels."""
        channels = [channel for channel in (self.channel, *self.options.other_channels) if channel != "decimate"]
        if index % 2 == 0:
            return "decimate"
        return channels[index // 2 % len(channels)] if channels else "telephone"

    def _compute_speech_frames(
        self, wideband: np.ndarray, pdfs: np.ndarray | None, channel: Channel, hop_samples: int
    ) -> FrameArrays:
        received = simulate_received_speech(wideband, channel)
        band_densities = compute_spectrogram(wideband, 2 * hop_samples) @ design_band_filters()
        frames = self._compute_frames(received, band_densities, hop_samples)
        if self.recogniser and pdfs is not None:
            frame_count = len(band_densities)
            input_mel = self.recogniser.split_mel_energies(
                interpolate_narrowband(received), 2 * hop_samples, frame_count, channel != "decimate"
            )
            frames["input_mel"] = np.log1p(input_mel)
            frames["wideband_mel"] = np.log1p(
                self.recogniser.compute_mel_energies(wideband, 2 * hop_samples, frame_count)
            )
            frames["pdfs"] = np.append(pdfs, np.int32(NO_PDF))[:frame_count]
        return frames

    def _compute_frames(self, received: np.ndarray, band_densities: np.ndarray, hop_samples: int) -> FrameArrays:
        analysis = self.analyse_received(received, hop_samples)
        return analysis._asdict() | {
            "targets": np.log(band_densities + POWER_FLOOR) - analysis.reference_levels[:, None],
            "speech_levels": np.full(len(band_densities), np.log(2 * received.var() + POWER_FLOOR)),
        }


def compute_sampling_probabilities(examples: Sequence[TrainingExample]) -> np.ndarray:
    """Draw each corpus equally often, and the examples within it by their length. Returns (examples,)."""
    corpus_frame_counts: Counter[tuple[bool, int]] = Counter()
    for example in examples:
        corpus_frame_counts[example.is_speech, example.corpus_index] += example.frame_count
    speech_share = (1 - NONSPEECH_SHARE) / sum(is_speech for is_speech, _ in corpus_frame_counts)
    weights = [
        (speech_share if example.is_speech else NONSPEECH_SHARE)
        * example.frame_count
        / corpus_frame_counts[example.is_speech, example.corpus_index]
        for example in examples
    ]
    return np.divide(weights, sum(weights))


def _compute_max_warp(wideband: np.ndarray) -> float:
    pitches_hz = rapt(wideband, WIDEBAND_RATE)
    voiced_pitches_hz = pitches_hz[pitches_hz > 0]
    return max(MAX_WARPED_PITCH_HZ / np.median(voiced_pitches_hz), 1) if len(voiced_pitches_hz) else np.inf


def _perturb_speech(wideband: np.ndarray, hop_samples: int, tilt: float) -> np.ndarray:
    """Raise the frequencies by INPUT_HOP_SAMPLES / `hop_samples`, and tilt the spectrum without raising its peak."""
    warped = trim_to_even_length(resample_audio(wideband, INPUT_HOP_SAMPLES, hop_samples))
    return apply_preemphasis(warped, tilt) / (1 + abs(tilt))


def _compress_frames(frames: FrameArrays) -> FrameArrays:
    """Store the logarithms as float16, which halves the memory."""
    return {name: values.astype(np.float16) if values.dtype.kind == "f" else values for name, values in frames.items()}
