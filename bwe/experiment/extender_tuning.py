"""Tuning an extender's options by the WER on a development set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bwe.asr.decode import Hypotheses, Recogniser
from bwe.audio.files import quantize_pcm16
from bwe.audio.resampling import WIDEBAND_RATE
from bwe.audio.speech import read_wideband
from bwe.data.datadir import DataDir
from bwe.evaluate.quality import compute_high_band_lsd
from bwe.evaluate.wer import Transcripts, score
from bwe.extend.base import TrainableExtender
from bwe.extend.options import METHODS, SYNTHESIS_OPTIONS
from bwe.extend.training import simulate_received_speech
from bwe.features.mfcc import mfcc
from bwe.jobs import Jobs

# The WER is averaged over these multiples of the language-model weight, which reduces its variance on a small set.
LM_WEIGHT_FACTORS = (0.8, 1.0, 1.2)


class TrialScore(NamedTuple):
    """Ordered by WER, and on a tie by LSD."""

    wer: float  # percent
    lsd: float  # dB, in the high band


@dataclass(frozen=True)
class ExtenderTrial:
    option_values: dict[str, object]  # of the options in the sweep
    score: TrialScore
    is_chosen: bool


@dataclass(frozen=True)
class DevelopmentSet:
    """Wideband speech with its references, and a wideband recogniser."""

    data: DataDir
    references: Transcripts  # may include skipped utterances, which are not in `data`
    recogniser: Recogniser
    weights: tuple[float, float]  # acoustic scale, word insertion penalty

    def evaluate_extender(self, extender: TrainableExtender, jobs: Jobs) -> TrialScore:
        """Score the speech after the extender's channel and the extender."""
        pipeline = self.recogniser.model.pipeline
        sources = self.data.sources()
        acoustic_scale, penalty = self.weights
        search_weights = [(acoustic_scale / factor, penalty) for factor in LM_WEIGHT_FACTORS]

        def decode_speaker(utterances: Sequence[str]) -> tuple[list[Hypotheses], np.ndarray]:
            cepstra, distortions = [], []
            for utterance in utterances:
                wideband = read_wideband(sources[utterance])
                narrowband = simulate_received_speech(wideband, extender.channel)
                extended = quantize_pcm16(extender.extend(narrowband))[: len(wideband)]
                cepstra.append(mfcc(extended, WIDEBAND_RATE, pipeline.mfcc_options))
                distortions.append(compute_high_band_lsd(wideband[: len(extended)], extended))
            batch = pipeline.compute_speaker_features(utterances, cepstra)
            return self.recogniser.decode_batch(batch, search_weights), np.concatenate(distortions)

        hypotheses_by_weight: list[Hypotheses] = [{} for _ in search_weights]
        frame_distortions = []
        for results, distortions in jobs.map_items(decode_speaker, list(self.data.speakers.values()), "tuning"):
            for hypotheses, speaker_hypotheses in zip(hypotheses_by_weight, results):
                hypotheses.update(speaker_hypotheses)
            frame_distortions.append(distortions)
        wers = [score(self.references, self.recogniser.spell(hypotheses)).wer for hypotheses in hypotheses_by_weight]
        return TrialScore(float(np.mean(wers)), float(np.nanmean(np.concatenate(frame_distortions))))


def sweep_options(
    method: str, extender: TrainableExtender, dev_set: DevelopmentSet, training_speech: Sequence[np.ndarray], jobs: Jobs
) -> tuple[TrainableExtender, list[ExtenderTrial]]:
    """Coordinate descent over the method's sweep. Returns the best extender, and every trial in order."""
    sweep = METHODS[method].sweep
    best = extender
    scores = {best.options: dev_set.evaluate_extender(best, jobs)}
    for name, values in sweep.items():
        for value in values:
            options = replace(best.options, **{name: value})
            if options in scores:
                continue
            candidate = type(best)(options, best.channel)
            if name in SYNTHESIS_OPTIONS:
                candidate = candidate.with_arrays(best.arrays)
            else:
                candidate = candidate.train_model(training_speech, jobs)
            scores[options] = dev_set.evaluate_extender(candidate, jobs)
            if scores[options] < scores[best.options]:
                best = candidate
    trials = []
    for options, trial_score in scores.items():
        option_values = {name: getattr(options, name) for name in sweep}
        trials.append(ExtenderTrial(option_values, trial_score, is_chosen=options == best.options))
    return best, trials
