"""Factories for `bwe extend` and `bwe train-extender`, whose command-line options depend on --method."""

import sys
from collections.abc import Callable
from dataclasses import asdict, field, make_dataclass
from pathlib import Path
from typing import Annotated, Any

from bwe.audio.channel_names import Channel
from bwe.audio.options import AudioChannel, AudioInput, AudioOutput, ChannelOption
from bwe.cli.arguments import parse_known_option
from bwe.errors import check_input
from bwe.extend import specs, steps
from bwe.extend.options import METHODS, get_synthesis_options
from bwe.jobs import Jobs
from bwe.runtime.options import BARE
from bwe.runtime.step_cache import StepResult


def create_extend_command(arguments: list[str]) -> Callable[..., None]:
    # Any: the class is an annotation below, and exists only at run time.
    Overrides: Any = _create_overrides_class(parse_known_option(arguments, "method", "net"))

    def extend_audio(
        source: AudioInput,
        target: AudioOutput,
        *,
        method: Annotated[str, f"{', '.join(METHODS)}; or {specs.SPEC_FORMS}"] = "net",
        model: Annotated[Path | None, "directory from train-extender; the net methods have shipped models"] = None,
        channel: Annotated[
            Channel | None, "channel that the speech came through; by default the model's, or detected"
        ] = None,
        audio_channel: AudioChannel = None,
        stream: Annotated[
            bool, "extend raw 16-bit little-endian mono as it arrives; both paths are -, and the method is causal", BARE
        ] = False,
        overrides: Overrides,
        jobs: Jobs,
    ) -> None:
        """Estimate the high band of 8 kHz telephone speech, giving 16 kHz audio."""
        if stream:
            check_input(
                str(source) == str(target) == "-",
                "--stream reads standard input and writes standard output; specify - -",
            )
            check_input(audio_channel is None, "--stream reads mono audio; omit --audio-channel")
            _extend_standard_input(method, model, channel)
            return
        steps.extend_audio(
            source,
            target,
            method=method,
            model=model,
            channel=channel,
            audio_channel=audio_channel,
            overrides={name: value for name, value in asdict(overrides).items() if value is not None},
            jobs=jobs,
        )

    return extend_audio


def create_train_extender_command(arguments: list[str]) -> Callable[..., StepResult]:
    Options: Any = steps.get_trainable_method(parse_known_option(arguments, "method", "net")).options_class

    def train_extender(
        model: Annotated[Path, "output directory"],
        *speech: steps.SpeechArgument,
        method: steps.TrainableMethodOption = "net",
        channel: ChannelOption = "decimate",
        recogniser: Annotated[Path | None, "for net_asr and net_live: directory of a wideband GMM recogniser"] = None,
        lang: Annotated[Path | None, "that recogniser's lang directory"] = None,
        options: Options,
        jobs: Jobs,
    ) -> StepResult:
        """Train an extender for a channel. Put --method before --help to see that method's options."""
        return steps.train_extender(
            model, *speech, method=method, channel=channel, options=options, jobs=jobs, recogniser=recogniser, lang=lang
        )

    return train_extender


def _extend_standard_input(method: str, model: Path | None, channel: Channel | None) -> None:
    causal_methods = [name for name, entry in METHODS.items() if entry.is_causal]
    check_input(
        method in causal_methods, f"--stream needs a causal method, not {method}; add --method {causal_methods[0]}"
    )
    check_input(not sys.stdout.isatty(), "--stream writes raw audio; redirect it to a player or a file")
    from bwe.extend import methods
    from bwe.extend.streaming import StreamingExtender, extend_pcm_stream

    extender = methods.load(method, model, channel)
    assert isinstance(extender, StreamingExtender)
    extend_pcm_stream(extender.create_stream(), sys.stdin.buffer, sys.stdout.buffer)


def _create_overrides_class(method: str) -> type:
    """Return a dataclass of the synthesis options of `method`, each with the default None."""
    annotations = get_synthesis_options(method)
    override_fields = [(name, annotation, field(default=None)) for name, annotation in annotations.items()]
    return make_dataclass("Overrides", override_fields, frozen=True)
