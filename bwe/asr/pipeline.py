"""The feature pipeline, which converts a data directory's stored features to a model's observations."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from bwe.data.datadir import DataDir
from bwe.errors import InputError, check_input
from bwe.features.archive import read_feature_settings, read_matrices, read_matrix
from bwe.features.normalise import add_deltas, apply_cmvn, compute_cmvn_statistics, gather_context_frames
from bwe.features.options import HTK_ONLY_SETTINGS, MAX_FRAMES, MfccOptions
from bwe.features.silence import detect_digital_silence, remove_digital_silence
from bwe.runtime.options import format_flag

# Assumed for another toolkit's features.
DEFAULT_HOP_SECONDS = 0.01

# Speaker id -> affine transform of shape (dimension, dimension + 1)
SpeakerTransforms = Mapping[str, np.ndarray]


class FeatureBatch(NamedTuple):
    """The concatenated observations of several utterances.

    Frames of digital silence have no observations, so a span can be shorter than its stored features, or empty.
    """

    utterances: Sequence[str]
    features: np.ndarray  # (frames, dimension), float32
    spans: np.ndarray  # (utterances, 2): the first row and the end row of each utterance in `features`
    silence_masks: Mapping[str, np.ndarray] = {}  # over the stored frames, for utterances with digital silence

    @classmethod
    def from_matrices(cls, utterances: Sequence[str], matrices: Sequence[np.ndarray]) -> FeatureBatch:
        boundaries = np.cumsum([0, *map(len, matrices)])
        spans = np.stack([boundaries[:-1], boundaries[1:]], 1)
        return cls(utterances, np.concatenate(matrices, dtype=np.float32), spans)


@dataclass(frozen=True)
class FeaturePipeline:
    """Removal of digital silence and per-speaker CMVN; then deltas, or splicing and a projection."""

    front_end: dict[str, Any] | None  # MfccOptions.to_settings(), or None for another toolkit's features
    input_dimension: int
    normalise_variance: bool = False
    splice: Sequence[int] = ()  # frame offsets
    projection: np.ndarray | None = None  # (output dimension, spliced dimension)

    @classmethod
    def from_data(cls, data: DataDir, normalise_variance: bool) -> FeaturePipeline:
        """Return a pipeline that appends deltas to the features of `data`."""
        feature_table = data.get_table("feats.scp")
        check_input(feature_table, f"{data.path / 'feats.scp'} is empty; run steps/make_mfcc.sh")
        front_end = read_feature_settings(feature_table)
        first_matrix = read_matrix(next(iter(feature_table.values())))
        return cls(front_end, first_matrix.shape[1], normalise_variance)

    def to_json(self) -> dict[str, Any]:
        """Return the settings stored in a model file's header."""
        return {
            "front_end": self.front_end,
            "dimension": self.input_dimension,
            "norm_vars": self.normalise_variance,
            "splice": self.splice,
        }

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {} if self.projection is None else {"projection": self.projection}

    @classmethod
    def from_stored(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> FeaturePipeline:
        """Invert `to_json` and `to_arrays`."""
        return cls(
            front_end=settings["front_end"],
            input_dimension=settings["dimension"],
            normalise_variance=settings["norm_vars"],
            splice=settings["splice"],
            projection=arrays.get("projection"),
        )

    def check_features(self, data: DataDir) -> None:
        """Raise InputError if the features of `data` were computed with other settings than the model's."""
        data_settings = read_feature_settings(data.get_table("feats.scp"))
        if data_settings is None or self.front_end is None:
            check_input(
                data_settings == self.front_end,
                f"{data.path}: either these features or the model's were computed by another toolkit than bwe; "
                "compute both with the same program",
            )
            return
        unused_settings = () if self.front_end["front_end"] == "htk" else HTK_ONLY_SETTINGS
        mismatches = [
            f"{format_flag(name)} is {data_settings.get(name)}, the model's {model_value}"
            for name, model_value in self.front_end.items()
            if name not in unused_settings and data_settings.get(name) != model_value
        ]
        if mismatches:
            raise InputError(
                f"the features in {data.path} do not match the model: {'; '.join(mismatches)}. "
                "Rerun steps/make_mfcc.sh with the model's settings"
            )

    @property
    def output_dimension(self) -> int:
        """The dimension of the observations, and therefore of a speaker transform."""
        if self.projection is not None:
            return len(self.projection)
        return self.input_dimension * (len(self.splice) or 3)  # cepstra, deltas and accelerations

    @property
    def mfcc_options(self) -> MfccOptions:
        """The options that compute the pipeline's input from audio."""
        check_input(self.front_end, "the model's features were not computed by bwe; train it on bwe's features")
        return MfccOptions.from_settings(self.front_end or {})

    @property
    def hop_seconds(self) -> float:
        """The actual frame shift, which is a whole number of samples: 220 for a nominal 10 ms at 22,050 Hz."""
        if self.front_end is None:
            return DEFAULT_HOP_SECONDS
        options = self.mfcc_options
        sample_rate = options.sample_frequency
        if options.front_end == "python_speech_features":
            # That library rounds halves up, not to even.
            return math.floor(options.frame_shift / 1000 * sample_rate + 0.5) / sample_rate
        return round(options.frame_shift * sample_rate / 1000) / sample_rate

    def compute_speaker_features(self, utterances: Sequence[str], cepstra: Sequence[np.ndarray]) -> FeatureBatch:
        """Return the observations for all of one speaker's `cepstra`, with CMVN statistics computed from them."""
        cepstra = [remove_digital_silence(matrix) for matrix in cepstra]
        cmvn_statistics = compute_cmvn_statistics(np.concatenate(cepstra))
        return FeatureBatch.from_matrices(utterances, self.transform_cepstra(cepstra, cmvn_statistics))

    def transform_cepstra(
        self, cepstra: Sequence[np.ndarray], cmvn_statistics: np.ndarray, transform: np.ndarray | None = None
    ) -> list[np.ndarray]:
        """Return (frames, output dimension) observations for each (frames, input dimension) matrix of one speaker.

        The utterances are concatenated, because large NumPy operations release the GIL for longer.
        """
        frame_counts = list(map(len, cepstra))
        features = apply_cmvn(np.concatenate(cepstra), cmvn_statistics, self.normalise_variance)
        if self.splice:
            features = np.hstack(list(gather_context_frames(features, np.array(self.splice), frame_counts)))
        else:
            features = add_deltas(features, frame_counts)
        # Multiply each utterance separately: BLAS rounding depends on the matrix shape, and results must not depend
        # on batching.
        observations = np.split(features, np.cumsum(frame_counts)[:-1])
        if self.projection is not None:
            projection = self.projection.T.astype(np.float32)
            observations = [matrix @ projection for matrix in observations]
        if transform is not None:
            linear_part = transform[:, :-1].T.astype(np.float32)
            bias = transform[:, -1].astype(np.float32)
            observations = [matrix @ linear_part + bias for matrix in observations]
        return observations

    def read_batch(
        self, data: DataDir, utterances: Sequence[str], transforms: SpeakerTransforms | None = None
    ) -> FeatureBatch:
        """Read the stored features of `utterances`, and return their observations."""
        observations = []
        silence_masks = {}
        for speaker, group in groupby(utterances, data.get_speaker):
            speaker_utterances = list(group)
            cmvn_statistics = _read_cmvn_statistics(data, speaker)
            feature_table = data.get_table("feats.scp")
            cepstra = list(read_matrices(feature_table[utterance] for utterance in speaker_utterances))
            for index, (utterance, matrix) in enumerate(zip(speaker_utterances, cepstra)):
                cmvn_dimension = cmvn_statistics.shape[1] - 1
                check_input(
                    matrix.shape[1] == self.input_dimension == cmvn_dimension,
                    f"{data.path}: the features of '{utterance}' have {matrix.shape[1]} dimensions and its CMVN "
                    f"statistics {cmvn_dimension}, expected the model's {self.input_dimension}; recompute them",
                )
                _check_frame_count(data, utterance, len(matrix))
                is_silent = detect_digital_silence(matrix)
                if is_silent.any():
                    silence_masks[utterance] = is_silent
                    cepstra[index] = matrix[~is_silent]
            observations += self.transform_cepstra(cepstra, cmvn_statistics, (transforms or {}).get(speaker))
        return FeatureBatch.from_matrices(utterances, observations)._replace(silence_masks=silence_masks)


def list_utterances_with_features(data: DataDir) -> list[str]:
    feature_table = data.get_table("feats.scp")
    utterances = [utterance for utterance in data.utterances if utterance in feature_table]
    check_input(utterances, f"{data.path / 'feats.scp'} has none of the utterances in utt2spk; run steps/make_mfcc.sh")
    frame_counts = data.tables.get("utt2num_frames", {})
    for utterance in frame_counts.keys() & utterances:
        _check_frame_count(data, utterance, round(float(frame_counts[utterance])))
    return utterances


def _read_cmvn_statistics(data: DataDir, speaker: str) -> np.ndarray:
    cmvn_table = data.get_table("cmvn.scp")
    check_input(speaker in cmvn_table, f"{data.path / 'cmvn.scp'} lacks '{speaker}'; run steps/compute_cmvn_stats.sh")
    return read_matrix(cmvn_table[speaker])


def _check_frame_count(data: DataDir, utterance: str, frame_count: int) -> None:
    check_input(
        0 < frame_count <= MAX_FRAMES,
        f"{data.path}: '{utterance}' has {frame_count} frames, outside 1 to {MAX_FRAMES}; "
        "cut it with bwe segment or a segments file, or remove it",
    )
