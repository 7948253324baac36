"""Choosing the language-model weight and the insertion penalty on a development set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Annotated

from bwe.asr.options import FmllrOptions, SearchOptions
from bwe.asr.steps.decoding import GraphDir, list_decoding_inputs
from bwe.data.datadir import FEATURE_TABLES, DataDir
from bwe.errors import check_input
from bwe.experiment.weight_search import WeightPair, search_weights, select_best_trial, write_trials
from bwe.jobs import Jobs
from bwe.runtime.artifacts import MODEL_FILE, WEIGHT_TRIALS_FILE, WEIGHTS_FILE, is_speaker_adapted
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.text import write_lines


@declare_step
def tune_weights(
    graph_dir: GraphDir,
    dev_dir: Annotated[Path, "development set, with features and text"],
    model_dir: Annotated[Path, "directory with final.mdl"],
    *,
    lm_weights: Annotated[tuple[float, ...], "language-model weights to try"] = (9, 11, 13, 15, 17, 19, 21),
    penalties: Annotated[tuple[float, ...], "word insertion penalties to try"] = (-1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3),
    output_dir: Annotated[Path | None, "output directory (default: MODEL-DIR)"] = None,
    options: SearchOptions,
    jobs: Jobs,
) -> StepResult:
    """Choose the language-model weight and insertion penalty on a development set.

    The set is searched once, by default at the median weight, and its lattices are rescored with each pair. A list of
    two or more values is widened while the best lies at its edge.
    Writes the choice to weights.conf, for decode.sh --config, and every trial to weights.tsv.
    """
    check_input(lm_weights and penalties and min(lm_weights) > 0, "specify at least one penalty and one weight above 0")
    data = DataDir.read(dev_dir, (*FEATURE_TABLES, "text"))
    inputs = [*list_decoding_inputs(graph_dir, data, model_dir), str(dev_dir)]  # weights.conf names the path
    output_dir = output_dir or model_dir
    options = replace(options, search_acwt=options.search_acwt or 1 / median(lm_weights))

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.acoustic_model import load_acoustic_model
        from bwe.asr.decode import Recogniser
        from bwe.asr.gmm.adaptation import adapt_unsupervised
        from bwe.asr.model import load_unadapted_model
        from bwe.evaluate.wer import get_references, score

        references = get_references(data)
        recogniser = Recogniser.load(graph_dir, load_acoustic_model(model_dir / MODEL_FILE), options)
        transforms = None
        if is_speaker_adapted(model_dir):
            unadapted_model = load_unadapted_model(model_dir)
            transforms = adapt_unsupervised(
                recogniser, unadapted_model, data, FmllrOptions(search_acwt=options.search_acwt), output.directory, jobs
            )

        def compute_wers(pairs: Sequence[WeightPair]) -> list[float]:
            weights = [(1 / lm_weight, penalty) for lm_weight, penalty in pairs]
            results = recogniser.decode(data, weights, jobs, transforms)
            return [score(references, recogniser.spell(hypotheses)).wer for hypotheses in results]

        trials = search_weights(compute_wers, lm_weights, penalties)
        write_trials(output.directory / WEIGHT_TRIALS_FILE, trials)
        best = select_best_trial(trials)
        summary = (
            f"language-model weight {best.lm_weight:g} and penalty {best.penalty:g}, "
            f"WER {best.dev_wer:.2f} on {dev_dir}"
        )
        lines = [f"# {summary}", f"--acwt={1 / best.lm_weight}", f"--word-ins-penalty={best.penalty:g}"]
        lines += [f"--search-acwt={options.search_acwt}", f"--lattice-beam={options.lattice_beam:g}"]
        write_lines(output.directory / WEIGHTS_FILE, lines)
        return f"{output_dir}: {summary}"

    return run_cached_step(write_outputs, output_dir, "weights", inputs, (options, lm_weights, penalties))
