"""Equation 14 of Ghai and Sinha: the value of a voice parameter that maximises a first-pass hypothesis's likelihood."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bwe.asr.graph.lang import Lang
from bwe.asr.graph.search_graph import build_transcript_graph
from bwe.asr.model import Model
from bwe.asr.search.alignment import compute_path_likelihoods
from bwe.audio.files import quantize_pcm16, read_audio
from bwe.data.datadir import AudioSource, DataDir
from bwe.errors import check_input, format_truncated_list
from bwe.experiment.voice_options import Parameter, create_voice_change, is_warp
from bwe.features.mfcc import compute_warped_mfccs, mfcc
from bwe.jobs import Jobs

log = logging.getLogger(__name__)

# A strong warp reduces the variance of the features, which raises their likelihood for any hypothesis, especially with
# an extender's smooth high band. For a speaker's warp, this weight times their log volume is added to each frame.
JACOBIAN_WEIGHT = 0.5
VARIANCE_FLOOR = 1e-4


class GridScores(NamedTuple):
    log_likelihoods: np.ndarray  # (utterances, values); -inf where the hypothesis cannot be aligned
    frame_counts: np.ndarray  # (utterances, values)
    jacobian_terms: np.ndarray  # (values,), for one frame; zero except for vtln_speaker


@dataclass(frozen=True)
class VoiceChoice:
    """An utterance's value, and its log likelihoods per frame, which are -inf if it cannot be aligned."""

    utterance: str
    value: float
    log_likelihood_before: float
    log_likelihood_after: float


@dataclass(frozen=True)
class LikelihoodSearch:
    model: Model
    lang: Lang
    parameter: Parameter
    values: Sequence[float]  # the identity value is first

    def search_utterances(
        self, data: DataDir, hypotheses: Mapping[str, Sequence[str]], jobs: Jobs
    ) -> list[VoiceChoice]:
        """Choose a value for each utterance that has a hypothesis."""
        sources = data.sources()
        utterances_by_speaker = []
        for utterances in data.speakers.values():
            if decoded_utterances := [utterance for utterance in utterances if utterance in hypotheses]:
                utterances_by_speaker.append(decoded_utterances)
        check_input(utterances_by_speaker, f"the first pass has no hypothesis for {data.path}; decode that first")

        def search_speaker(utterances: list[str]) -> list[VoiceChoice]:
            word_ids = [self._get_word_ids(hypotheses[utterance]) for utterance in utterances]
            cepstra = [self._compute_candidate_cepstra(sources[utterance]) for utterance in utterances]
            scores = self._score_candidates(cepstra, word_ids)
            # The total would always favour the shortest duration.
            mean_likelihoods = scores.log_likelihoods / scores.frame_counts
            best_indices = mean_likelihoods.argmax(1)
            if self.parameter == "vtln_speaker":
                compensated = scores.log_likelihoods + scores.frame_counts * scores.jacobian_terms
                best_indices[:] = select_speaker_warp(compensated)
            return [
                VoiceChoice(utterance, self.values[index], float(likelihoods[0]), float(likelihoods[index]))
                for utterance, index, likelihoods in zip(utterances, best_indices, mean_likelihoods)
            ]

        choices = []
        for speaker_choices in jobs.map_items(search_speaker, utterances_by_speaker, self.parameter):
            choices += speaker_choices
        if self.parameter == "vtln_speaker":
            _warn_of_unaligned_speakers(choices, data)
        return choices

    def _get_word_ids(self, words: Sequence[str]) -> list[int]:
        return [self.lang.get_word_id(word) or self.lang.oov for word in words]

    def _compute_candidate_cepstra(self, source: AudioSource) -> Sequence[np.ndarray]:
        """One utterance's (frames, cepstra) array under each value. One analysis serves all values."""
        samples, sample_rate = read_audio(source)
        options = self.model.pipeline.mfcc_options
        if is_warp(self.parameter):
            return list(compute_warped_mfccs(samples, sample_rate, options, self.values))
        from bwe.voice import psts

        analysis = psts.analyse(samples, sample_rate)
        waveforms = (psts.synthesise(analysis, create_voice_change(self.parameter, value)) for value in self.values)
        return [mfcc(quantize_pcm16(waveform), sample_rate, options) for waveform in waveforms]

    def _score_candidates(
        self, cepstra: Sequence[Sequence[np.ndarray]], word_ids: Sequence[Sequence[int]]
    ) -> GridScores:
        """Align one speaker's `cepstra[utterance][value]`, normalised by the speaker's mean under the same value."""
        graph = build_transcript_graph(self.lang, self.model.tree, word_ids)
        log_likelihoods, frame_counts = [], []
        jacobian_terms = np.zeros(len(self.values))
        for index, speaker_cepstra in enumerate(zip(*cepstra)):
            batch = self.model.pipeline.compute_speaker_features([], speaker_cepstra)
            log_likelihoods.append(compute_path_likelihoods(self.model, graph, batch))
            frame_counts.append(np.maximum(batch.spans[:, 1] - batch.spans[:, 0], 1))
            if self.parameter == "vtln_speaker":
                jacobian_terms[index] = JACOBIAN_WEIGHT * _compute_log_volume(batch.features)
        return GridScores(np.transpose(log_likelihoods), np.transpose(frame_counts), jacobian_terms)


def select_speaker_warp(log_likelihoods: np.ndarray) -> int:
    """The index of the warp with the highest total of `log_likelihoods`, (utterances, warps); 0 if all are -inf.

    The totals are over the same utterances: those that align under every warp or, if there are none, those that align
    under the warp that aligns the most.
    """
    is_aligned = np.isfinite(log_likelihoods)
    is_compared = is_aligned.all(1)
    if not is_compared.any():
        is_compared = is_aligned[:, is_aligned.sum(0).argmax()]
    return int(log_likelihoods[is_compared].sum(0).argmax())


def _warn_of_unaligned_speakers(choices: Sequence[VoiceChoice], data: DataDir) -> None:
    speakers = {data.get_speaker(choice.utterance) for choice in choices}
    aligned_speakers = {
        data.get_speaker(choice.utterance) for choice in choices if np.isfinite(choice.log_likelihood_after)
    }
    if unaligned_speakers := sorted(speakers - aligned_speakers):
        log.warning(
            "no utterance of these speakers aligns under any warp, so they keep warp 1: %s",
            format_truncated_list(unaligned_speakers),
        )


def _compute_log_volume(features: np.ndarray) -> float:
    """Half the log determinant of the second moments of `features`, (frames, dimensions)."""
    scatter = features.T.astype(float) @ features / max(len(features), 1)
    return np.linalg.slogdet(scatter + VARIANCE_FLOOR * np.eye(len(scatter)))[1] / 2
