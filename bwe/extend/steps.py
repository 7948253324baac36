"""Steps that train and run extenders. NumPy is imported only when a step has work to do."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

from bwe.audio.channel_names import Channel
from bwe.audio.transforming import AudioTransform, transform_recordings
from bwe.data.recordings import Recordings
from bwe.errors import check_input
from bwe.extend import specs
from bwe.extend.neural.corpus import RecogniserPaths, TrainingCorpus
from bwe.extend.options import METHODS, ExtenderOptions, Method
from bwe.jobs import ALL_CORES, Jobs
from bwe.nnet.checkpoint import CHECKPOINT_FILE, Checkpoint
from bwe.runtime.artifacts import EXTENDER_FILE, LANG_FILE, MODEL_FILE, UNADAPTED_MODEL_FILE
from bwe.runtime.step_cache import StepOutput, StepResult, compute_cache_key, run_cached_step
from bwe.runtime.step_functions import declare_step

TRAINABLE_METHODS = [name for name, method in METHODS.items() if method.model]

TrainableMethodOption = Annotated[str, ", ".join(TRAINABLE_METHODS)]
SpeechArgument = Annotated[Path, "wideband speech: data directories or directories of audio files"]


def get_trainable_method(method: str) -> Method:
    check_input(
        method in TRAINABLE_METHODS, f"'{method}' is not a trainable method; use {', '.join(TRAINABLE_METHODS)}"
    )
    return METHODS[method]


@declare_step
def extend_audio(
    source: Path,
    target: Path,
    *,
    method: str = "net",
    model: Path | None = None,
    channel: Channel | None = None,
    audio_channel: int | None = None,
    overrides: Mapping[str, object] | None = None,
    jobs: Jobs = ALL_CORES,
) -> StepResult:
    """Extend 8 kHz audio to 16 kHz: a file, a directory of files or a data directory.

    `method` is a key of METHODS or an external extender's spec. `overrides` replaces synthesis options by name.
    """
    overrides = dict(overrides or {})
    specs.validate_method_arguments(method, model, channel, overrides)
    is_external = method not in METHODS
    inputs: list[Path | str] = [model / EXTENDER_FILE] if model else []
    if is_external:
        inputs += specs.fingerprint_spec(method)
        if specs.split_spec(method)[0] == "py":
            # Run locally: a cluster worker would keep the version of the module that it imported first.
            jobs = Jobs(jobs.nj)

    def create_transform() -> AudioTransform:
        from bwe.extend import methods
        from bwe.extend.transform import apply_extender

        return partial(apply_extender, methods.load(method, model, channel, overrides))

    settings = (method, channel, overrides)
    # The first failure of an external extender ends the step.
    return transform_recordings(source, target, create_transform, settings, audio_channel, jobs, inputs, is_external)


@declare_step
def train_extender(
    model: Path,
    *speech: Path,
    method: str = "net",
    channel: Channel = "decimate",
    options: ExtenderOptions | None = None,
    jobs: Jobs = ALL_CORES,
    recogniser: Path | None = None,
    lang: Path | None = None,
) -> StepResult:
    """Train `method` for `channel` on wideband `speech`, and write it to the directory `model`.

    `options` is an instance of `METHODS[method].options_class`; None selects its defaults. A method that needs a
    recogniser takes the directories `recogniser` and `lang`, and its `speech` is data directories with text.
    """
    entry = get_trainable_method(method)
    if options is None:
        options = entry.options_class()
    check_input(
        type(options) is entry.options_class,
        f"{method} takes {entry.options_class.__name__}, not {type(options).__name__}",
    )
    specs.validate_training_arguments(method, recogniser, lang)
    corpora = [Recordings.from_path(path) for path in speech]
    inputs: list[Path | str] = [corpus.compute_fingerprint() for corpus in corpora]
    recogniser_paths = None
    if recogniser and lang:
        for path, corpus in zip(speech, corpora):
            check_input(corpus.data, f"{method} needs transcripts, but {path} is not a data directory; specify one")
        recogniser_paths = RecogniserPaths(recogniser, lang)
        inputs += [recogniser / MODEL_FILE, recogniser / UNADAPTED_MODEL_FILE, lang / LANG_FILE]
    settings = (method, channel, options)

    def write_outputs(output: StepOutput) -> str:
        from bwe.audio.speech import WidebandSpeech
        from bwe.extend import methods
        from bwe.extend.base import require_trainable

        if entry.is_network:
            corpus = TrainingCorpus.from_recordings(corpora, recogniser_paths, jobs)
            checkpoint = Checkpoint(model / CHECKPOINT_FILE, compute_cache_key(model.resolve(), inputs, settings))
            methods.train_network(method, corpus, channel, options, jobs, checkpoint).save(output.directory)
            checkpoint.path.unlink(missing_ok=True)
        else:
            sources = [source for corpus in corpora for source in corpus.sources.values()]
            extender = methods.train(method, WidebandSpeech(sources, jobs), channel, options, jobs)
            require_trainable(extender).save(output.directory)
        return f"{model}: {method} for " + ("every channel" if entry.serves_all_channels else f"the {channel} channel")

    return run_cached_step(write_outputs, model, "extender", inputs, settings)
