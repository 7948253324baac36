"""Train, load and run an extender by its name."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from bwe.audio.channel_names import Channel
from bwe.audio.samples import require_samples
from bwe.errors import check_input
from bwe.extend.base import BuiltinExtender, Extender, StoredModel, TrainableExtender, require_trainable
from bwe.extend.envelope.net import EnvelopeNet
from bwe.extend.neural.base import LAYOUT_KEY, NetworkExtender
from bwe.extend.neural.corpus import TrainingCorpus
from bwe.extend.options import METHODS, ExtenderOptions
from bwe.extend.specs import validate_method_arguments, validate_training_arguments
from bwe.jobs import ALL_CORES, Jobs
from bwe.nnet.checkpoint import Checkpoint
from bwe.runtime.step_functions import StrPath

SHIPPED_MODELS_DIRECTORY = Path(__file__).parent / "models"


def train(
    method: str,
    utterances: Sequence[np.ndarray],
    channel: Channel,
    options: ExtenderOptions | None = None,
    jobs: Jobs = ALL_CORES,
) -> BuiltinExtender:
    """Return an extender for `channel`, trained on the 16 kHz `utterances` if `method` has a model.

    A method that needs a recogniser is trained by `bwe.extend.steps.train_extender`.
    """
    extender_class = _import_extender_class(method)
    validate_training_arguments(method)
    extender = extender_class(options or METHODS[method].options_class(), channel)
    if isinstance(extender, TrainableExtender):
        extender.train_model(utterances, jobs)
    return extender


def train_network(
    method: str, corpus: TrainingCorpus, channel: Channel, options: ExtenderOptions, jobs: Jobs, checkpoint: Checkpoint
) -> TrainableExtender:
    """`train` for a network, with the speakers of `corpus` and its recogniser. It resumes from `checkpoint`."""
    extender = _import_extender_class(method)(options, channel)
    assert isinstance(extender, NetworkExtender)
    return extender.train_on_corpus(corpus, jobs, checkpoint)


def load(
    method: str,
    model_directory: StrPath | None = None,
    channel: Channel | None = None,
    overrides: Mapping[str, object] | None = None,
) -> Extender:
    """Return the extender for `method`: a key of METHODS, a cmd:, dir: or py: spec, or the name of an entry point.

    Without `model_directory`, a network method uses its shipped model. A model that serves all channels takes any
    `channel`, and detects the input's band edge if that is None. For other models it must be None or the model's.
    `overrides` replaces options in SYNTHESIS_OPTIONS.
    """
    overrides = overrides or {}
    validate_method_arguments(method, model_directory, channel, overrides)
    if method not in METHODS:
        from bwe.extend.external import load_external_extender

        return load_external_extender(method)

    extender_class = _import_extender_class(method)
    entry = METHODS[method]
    if entry.model is None:
        return extender_class(entry.options_class(**overrides), channel or "decimate")
    check_input(
        model_directory is not None or entry.is_network,
        f"{method} needs a trained model; specify its directory with --model, or use --method net",
    )
    model = StoredModel.read_directory(model_directory or SHIPPED_MODELS_DIRECTORY / entry.model, entry.model)
    options = _convert_options(model.options, entry.options_class, overrides)
    if entry.serves_all_channels:
        if LAYOUT_KEY in model.arrays:
            network = extender_class(options, channel or model.channel or "decimate")
            assert isinstance(network, NetworkExtender)
            network.detects_channel = channel is None
            if channel is None and model_directory is None and not entry.is_causal:
                # For an unknown channel, `apply_extender` also fills a narrower band. A stream could not do the same.
                network.channel = None  # type: ignore[assignment]
            return network.with_arrays(model.arrays)
        check_input(
            overrides.keys() <= {"contrast"},
            f"{model_directory} is from an earlier release, and can only change --contrast; train it again",
        )
        extender_class = EnvelopeNet
    check_input(
        channel in (None, model.channel),
        f"{model_directory} was trained for {model.channel}, but --channel is {channel}; train a model for {channel}",
    )
    return require_trainable(extender_class(options, model.channel)).with_arrays(model.arrays)


def extend(samples: np.ndarray, method: str = "net", model: StrPath | None = None) -> np.ndarray:
    """Extend 8 kHz `samples` to 16 kHz. For many calls, `load` the extender once."""
    blocks = load(method, model).extend_recording(require_samples(samples))
    return np.concatenate(list(blocks))


def _import_extender_class(method: str) -> type[BuiltinExtender]:
    check_input(method in METHODS, f"unknown method '{method}'; use {', '.join(METHODS)}")
    required_module = METHODS[method].required_module
    check_input(
        required_module is None or find_spec(required_module),
        f"{method} needs {required_module}; run: pip install '.[{method}]'",
    )
    extender_class = pkgutil.resolve_name(METHODS[method].class_path)
    is_trainable = issubclass(extender_class, TrainableExtender)
    check_input(
        is_trainable == bool(METHODS[method].model), f"METHODS['{method}'] needs model= if and only if it trains"
    )
    return extender_class


def _convert_options(
    stored_options: ExtenderOptions, options_class: type[ExtenderOptions], overrides: Mapping[str, object]
) -> ExtenderOptions:
    """Return `stored_options` as an `options_class`, with `overrides` applied.

    Where two methods share a model, an option that is new or has another default takes the default of `options_class`.
    """
    stored_defaults = asdict(type(stored_options)())
    defaults = asdict(options_class())
    inherited_values = {
        name: value
        for name, value in asdict(stored_options).items()
        if name in defaults and defaults[name] == stored_defaults[name]
    }
    return options_class(**inherited_values | dict(overrides))
