"""The step that tunes an extender."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from bwe.asr.options import DecodeOptions
from bwe.asr.steps.decoding import get_model_directory, list_decoding_inputs
from bwe.data.datadir import AUDIO_TABLES, DataDir
from bwe.data.recordings import Recordings
from bwe.extend.steps import TrainableMethodOption, get_trainable_method
from bwe.jobs import Jobs
from bwe.runtime.artifacts import EXTENDER_FILE
from bwe.runtime.step_cache import StepOutput, StepResult, require_distinct, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.tsv import write_tsv

if TYPE_CHECKING:
    from bwe.experiment.extender_tuning import ExtenderTrial

TRIALS_FILE = "sweep.tsv"


@declare_step
def tune_extender(
    extender_dir: Annotated[Path, "output directory of train-extender"],
    tuned_dir: Annotated[Path, "output directory, for the best extender and sweep.tsv"],
    graph_dir: Annotated[Path, "graph directory, inside the directory of a wideband recogniser"],
    dev_dir: Annotated[Path, "wideband development set, with features and text"],
    *speech: Annotated[Path, "the training speech, for options that require retraining"],
    method: TrainableMethodOption = "net",
    options: DecodeOptions,
    jobs: Jobs,
) -> StepResult:
    """Try a method's gain band and regularisation weights, one at a time, and keep those with the lowest WER."""
    require_distinct(tuned_dir, extender_dir)
    sweep = get_trainable_method(method).sweep
    corpora = [Recordings.from_path(path) for path in speech]
    dev_data = DataDir.read(dev_dir, (*AUDIO_TABLES, "feats.scp", "text"))
    model_dir = get_model_directory(graph_dir)
    inputs = [
        extender_dir / EXTENDER_FILE,
        *list_decoding_inputs(graph_dir, dev_data, model_dir),
        *(corpus.compute_fingerprint() for corpus in corpora),
    ]

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.decode import Recogniser
        from bwe.asr.model import load_unadapted_model
        from bwe.asr.pipeline import list_utterances_with_features
        from bwe.audio.speech import WidebandSpeech
        from bwe.evaluate.wer import get_references
        from bwe.experiment.extender_tuning import DevelopmentSet, sweep_options
        from bwe.extend import methods
        from bwe.extend.base import TrainableExtender

        recogniser = Recogniser.load(graph_dir, load_unadapted_model(model_dir), options)
        decodable_data = dev_data.select_utterances(list_utterances_with_features(dev_data))
        dev_set = DevelopmentSet(decodable_data, get_references(dev_data), recogniser, options.weights)
        training_speech = WidebandSpeech([source for corpus in corpora for source in corpus.sources.values()], jobs)
        extender = methods.load(method, extender_dir)
        assert isinstance(extender, TrainableExtender)
        best, trials = sweep_options(method, extender, dev_set, training_speech, jobs)
        best.save(output.directory)
        _write_trials(output.directory / TRIALS_FILE, trials)
        return f"{tuned_dir}: " + ", ".join(f"{name} {getattr(best.options, name)}" for name in sweep)

    return run_cached_step(write_outputs, tuned_dir, "extender", inputs, (method, sweep, options))


def _write_trials(path: Path, trials: "list[ExtenderTrial]") -> None:
    rows = []
    for trial in trials:
        row = {name: str(value) for name, value in trial.option_values.items()}
        row |= {"wer": f"{trial.score.wer:.2f}", "lsd": f"{trial.score.lsd:.2f}"}
        row["chosen"] = "yes" if trial.is_chosen else "no"
        rows.append(row)
    write_tsv(path, rows)
