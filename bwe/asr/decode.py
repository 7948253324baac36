"""One-best decoding with any acoustic model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bwe.asr.acoustic_model import AcousticModel
from bwe.asr.graph.decoding_graph import DecodingGraph
from bwe.asr.options import SearchOptions
from bwe.asr.pipeline import FeatureBatch, SpeakerTransforms, list_utterances_with_features
from bwe.asr.search.lattice import rescore_spans
from bwe.asr.search.path_costs import split_path_costs
from bwe.asr.search.paths import BestPaths, Search, Weights, find_best_paths
from bwe.data.datadir import DataDir
from bwe.errors import check_input
from bwe.jobs import Jobs, split_batches
from bwe.runtime.step_functions import StrPath

BATCH_UTTERANCES = 8


@dataclass(frozen=True)
class DecodeResult:
    """The best path of one utterance. Costs are negated natural logarithms."""

    word_ids: list[int]
    # The frame at which the path outputs each word. Determinisation moves word labels, so these are not boundaries.
    word_frames: list[int]
    # Acoustic scale * acoustic_cost + graph_cost; infinite if no path reached a final state.
    cost: float
    # The two parts are None unless `split_costs` was requested and the path is final.
    acoustic_cost: float | None = None  # unscaled
    graph_cost: float | None = None  # language model, lexicon, HMM transitions and word insertion penalties

    @property
    def is_final(self) -> bool:
        """If False, the words are those of the best partial path."""
        return math.isfinite(self.cost)


# Utterance id -> result
Hypotheses = dict[str, DecodeResult]


@dataclass(frozen=True)
class Recogniser:
    model: AcousticModel
    graph: DecodingGraph
    options: SearchOptions

    @classmethod
    def load(cls, graph_dir: StrPath, model: AcousticModel, options: SearchOptions) -> Recogniser:
        return cls(model, DecodingGraph.read_directory(Path(graph_dir), model.transition_model.tree), options)

    def decode(
        self,
        data: DataDir,
        weights: Sequence[Weights],
        jobs: Jobs,
        transforms: SpeakerTransforms | None = None,
        split_costs: bool = False,
    ) -> list[Hypotheses]:
        """Apply `decode_batch` to every utterance of `data` that has features."""
        self.model.pipeline.check_features(data)

        def decode_utterances(utterances: Sequence[str]) -> list[Hypotheses]:
            batch = self.model.pipeline.read_batch(data, utterances, transforms)
            return self.decode_batch(batch, weights, split_costs)

        batches = split_batches(list_utterances_with_features(data), BATCH_UTTERANCES)
        results: list[Hypotheses] = [{} for _ in weights]
        for batch_results in jobs.map_items(decode_utterances, batches, "decoding"):
            for hypotheses, batch_hypotheses in zip(results, batch_results):
                hypotheses.update(batch_hypotheses)
        return results

    def decode_batch(
        self, batch: FeatureBatch, weights: Sequence[Weights], split_costs: bool = False
    ) -> list[Hypotheses]:
        """Return the hypotheses for each (acoustic scale, word insertion penalty) in `weights`.

        With `options.search_acwt` there is one search, whose lattice is rescored; otherwise one for each pair.
        `split_costs` adds the acoustic and graph costs, by tracing the HMM states of each path and rescoring them.
        The search may then select a different one of several paths with exactly equal costs.
        """
        graph = self.graph.search_graph
        scorer = self.model.create_scorer(batch)
        options = self.options
        if options.search_acwt:
            check_input(
                not split_costs, "split_costs needs the state sequence, which rescoring omits; unset search_acwt"
            )
            search = Search.from_scorer(self.model.transition_model, scorer, graph, options.beam, options.max_active)
            paths = rescore_spans(search, batch.spans, (options.search_acwt, 0.0), weights, options.lattice_beam)
        else:
            paths = find_best_paths(
                self.model.transition_model,
                scorer,
                graph,
                graph.start_nodes.repeat(len(batch.spans)),
                batch.spans,
                weights,
                options.beam,
                options.max_active,
                trace_states=split_costs,
            )
        results = _create_results(paths, batch, len(weights))
        if split_costs:
            for index, (acoustic_cost, graph_cost) in split_path_costs(paths, scorer, batch.spans, weights).items():
                results[index] = replace(results[index], acoustic_cost=acoustic_cost, graph_cost=graph_cost)
        return [dict(zip(batch.utterances, results[index :: len(weights)])) for index in range(len(weights))]

    def spell(self, hypotheses: Hypotheses) -> dict[str, list[str]]:
        """Convert the word ids of each utterance to words."""
        words = self.graph.lang.words
        return {utterance: [words[word_id] for word_id in result.word_ids] for utterance, result in hypotheses.items()}


def list_nonfinal(hypotheses: Hypotheses) -> list[str]:
    return [utterance for utterance, result in hypotheses.items() if not result.is_final]


def _create_results(paths: BestPaths, batch: FeatureBatch, weight_count: int) -> list[DecodeResult]:
    """Return one result for each path."""
    results = []
    path_values = zip(paths.get_word_ids(), paths.get_word_frames(), paths.costs.tolist(), strict=True)
    for path_index, (word_ids, word_frames, cost) in enumerate(path_values):
        is_silent = batch.silence_masks.get(batch.utterances[path_index // weight_count])
        results.append(DecodeResult(word_ids, _to_stored_frames(word_frames, is_silent), cost))
    return results


def _to_stored_frames(frames: list[int], is_silent: np.ndarray | None) -> list[int]:
    """Convert indices of observations, which omit digital silence, to indices of stored feature frames."""
    if is_silent is None:
        return frames
    # A word can be output after the last observation, hence the extra entry.
    return np.append(np.flatnonzero(~is_silent), len(is_silent))[frames].tolist()
