"""The frozen GMM recogniser that a network is trained for: its alignments, and its front end in linear pieces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bwe.asr.graph.lang import Lang
from bwe.asr.graph.search_graph import build_transcript_graph
from bwe.asr.hmm.tree import LEAF, NO_COLUMN, PDF_COLUMN, POSITION_COLUMN, YES_COLUMN
from bwe.asr.model import Model, load_unadapted_model
from bwe.asr.options import AlignOptions
from bwe.asr.search.alignment import UNALIGNED, align_batch
from bwe.audio.channel_names import TELEPHONE_BAND_HZ
from bwe.audio.files import PCM16_FULL_SCALE
from bwe.audio.resampling import WIDEBAND_RATE
from bwe.errors import check_input
from bwe.extend.envelope.analysis import HOP_SAMPLES
from bwe.extend.neural.carriers import BAND_COUNT, FADE_IN, GAP_BAND_HZ, create_carriers
from bwe.extend.neural.corpus import RecogniserPaths
from bwe.features.filterbank import build_mel_filterbank
from bwe.features.mfcc import compute_filterbank_energies, mfcc
from bwe.features.options import MfccOptions
from bwe.features.silence import detect_digital_silence

# The settings of the front end that `RecogniserLoss` reproduces.
REQUIRED_SETTINGS = {
    "front_end": "htk",
    "sample_frequency": WIDEBAND_RATE,
    "frame_shift": 10,
    "use_power": False,
    "use_energy": False,
}
# The recogniser's frame i starts at the centre of the extender's frame i, and is paired with its frame i + 1.
FRAME_OFFSET = 1
# Frames to each side that can reach an observation, through the deltas or the splicing.
MIN_CONTEXT_FRAMES = 4


@dataclass(frozen=True)
class FrozenRecogniser:
    model: Model
    lang: Lang

    @classmethod
    def read_directories(cls, paths: RecogniserPaths) -> FrozenRecogniser:
        """A speaker-adapted recogniser serves with its unadapted model."""
        model = load_unadapted_model(paths.model_directory)
        lang = Lang.read_directory(paths.lang_directory)
        model.check_phones(lang.phones)
        settings = model.pipeline.mfcc_options.to_settings() | {"norm_vars": model.pipeline.normalise_variance}
        for name, required_value in (REQUIRED_SETTINGS | {"norm_vars": False}).items():
            check_input(
                settings[name] == required_value,
                f"{paths.model_directory} has features with {name}={settings[name]}, but an extender can only be "
                f"trained for {name}={required_value}; specify another --recogniser",
            )
        return cls(model, lang)

    @cached_property
    def mfcc_options(self) -> MfccOptions:
        return self.model.pipeline.mfcc_options

    @property
    def frame_samples(self) -> int:
        return round(self.mfcc_options.frame_length * WIDEBAND_RATE / 1000)

    @property
    def fft_size(self) -> int:
        return 1 << (self.frame_samples - 1).bit_length()

    @property
    def mel_filters(self) -> np.ndarray:
        return build_mel_filterbank(WIDEBAND_RATE, self.fft_size, self.mfcc_options)

    def find_pdf_phones(self) -> np.ndarray:
        """Return a number for each pdf's phone, (pdfs,). Phones that share a tree root, as by position, are one."""
        tree, phones = self.model.tree, self.model.phones
        pdf_phones = np.zeros(tree.pdf_count, np.int64)
        for set_index, phone_ids in enumerate(phones.root_sets):
            pending_nodes = list(set(tree.unit_roots[np.isin(phones.unit_phone, phone_ids)]))
            while pending_nodes:
                node = tree.nodes[pending_nodes.pop()]
                if node[POSITION_COLUMN] == LEAF:
                    pdf_phones[node[PDF_COLUMN]] = set_index
                else:
                    pending_nodes += [node[YES_COLUMN], node[NO_COLUMN]]
        return pdf_phones

    def align_speaker(self, utterances: Sequence[np.ndarray], transcripts: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Return the pdf of each of the extender's frames, for one speaker's 16 kHz `utterances`.

        It is UNALIGNED in digital silence, and throughout an utterance that does not match its transcript.
        """
        cepstra = [mfcc(samples, WIDEBAND_RATE, self.mfcc_options) for samples in utterances]
        observed_frames = [np.flatnonzero(~detect_digital_silence(matrix)) for matrix in cepstra]
        alignments = [np.full(len(samples) // HOP_SAMPLES + 1, UNALIGNED, np.int32) for samples in utterances]
        indices = [index for index, frames in enumerate(observed_frames) if len(frames)]
        if not indices:
            return alignments
        tokens = [self.lang.split_transcript(transcripts[index]) for index in indices]
        word_ids = [[self.lang.get_word_id(word) or self.lang.oov for word in words] for words in tokens]
        graph = build_transcript_graph(self.lang, self.model.tree, word_ids)
        batch = self.model.pipeline.compute_speaker_features(list(map(str, indices)), [cepstra[i] for i in indices])
        _, pdfs = align_batch(self.model, graph, batch, AlignOptions())
        for index, (start, end) in zip(indices, batch.spans):
            alignments[index][observed_frames[index] + FRAME_OFFSET] = pdfs[start:end]
        return alignments

    def compute_mel_energies(self, samples: np.ndarray, hop_samples: int, frame_count: int) -> np.ndarray:
        """Return the filter-bank outputs for 16 kHz `samples`, (frame_count, filters), on the extender's frames."""
        return self._apply_filters(samples, hop_samples, frame_count, self.mel_filters)

    def split_mel_energies(
        self, upsampled: np.ndarray, hop_samples: int, frame_count: int, is_telephone_band: bool
    ) -> np.ndarray:
        """Return `compute_mel_energies` as two terms, (frame_count, 2, filters).

        The first is from the bins that no carrier reaches. The second is from the others, where the carriers add to
        the input's leakage and codec noise in power.
        """
        frequencies_hz = np.fft.rfftfreq(self.fft_size, 1 / WIDEBAND_RATE)[:, None]
        low_hz, high_hz = (TELEPHONE_BAND_HZ[0], GAP_BAND_HZ[0]) if is_telephone_band else (0, GAP_BAND_HZ[1])
        is_in_passband = (low_hz <= frequencies_hz) & (frequencies_hz < high_hz)
        filters = np.hstack([self.mel_filters * is_in_passband, self.mel_filters * ~is_in_passband])
        return self._apply_filters(upsampled, hop_samples, frame_count, filters).reshape(frame_count, 2, -1)

    def measure_carrier_responses(self) -> np.ndarray:
        """Return the mean filter-bank outputs for each band's carrier at amplitude 1, (BAND_COUNT, filters)."""
        frame_count = len(create_carriers())
        interior = slice(MIN_CONTEXT_FRAMES, -MIN_CONTEXT_FRAMES)
        carriers = create_carriers().swapaxes(0, 1).reshape(BAND_COUNT, -1)
        responses = np.stack([self.compute_mel_energies(carrier, HOP_SAMPLES, frame_count) for carrier in carriers])
        return responses[:, interior].mean(axis=1)

    def compute_window_weights(self) -> np.ndarray:
        """Return W, (taps, taps): the power in the recogniser's frame is aᵀ W a, for a band's amplitudes a.

        The taps are the extender's frames from FRAME_OFFSET before the current one.
        """
        tap_count = -(-self.frame_samples // HOP_SAMPLES) + 1
        start_gains = np.eye(tap_count).repeat(HOP_SAMPLES, axis=0)[: self.frame_samples]
        fade_in = np.resize(FADE_IN, self.frame_samples)[:, None]
        gains = start_gains * (1 - fade_in) + np.roll(start_gains, 1, axis=1) * fade_in
        window_power = np.hamming(self.frame_samples) ** 2
        return (gains.T * window_power) @ gains / window_power.sum()

    def measure_context_weights(self) -> np.ndarray:
        """Return the pipeline after mean subtraction as a convolution, (context frames, cepstra, observations)."""
        pipeline = self.model.pipeline
        dimension = pipeline.input_dimension
        radius = max([MIN_CONTEXT_FRAMES, *map(abs, pipeline.splice)])
        impulses = np.zeros((dimension, 4 * radius + 1, dimension), np.float32)
        impulses[:, 2 * radius] = np.eye(dimension)
        responses = np.stack(pipeline.transform_cepstra(list(impulses), np.zeros((2, dimension + 1))), axis=1)
        return responses[radius:-radius][::-1].copy()

    def _apply_filters(
        self, samples: np.ndarray, hop_samples: int, frame_count: int, filters: np.ndarray
    ) -> np.ndarray:
        padded = np.pad(samples * PCM16_FULL_SCALE, (FRAME_OFFSET * HOP_SAMPLES, self.frame_samples))
        energies = compute_filterbank_energies(
            padded, self.frame_samples, hop_samples, self.fft_size, filters, self.mfcc_options
        )
        return energies[:frame_count]
