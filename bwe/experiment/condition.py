"""A condition: one test set, what is done to its audio, and the model that decodes it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from bwe.audio.channel_names import Channel
from bwe.errors import check_input
from bwe.experiment.voice_options import Parameter
from bwe.runtime.options import format_value

StudyName = Literal["bandwidth", "voice"]

# A model that is trained on the speech of the condition's channel, and one that is trained on its extended speech.
NARROWBAND_MODEL_SUFFIX = "_nb"
EXTENDED_MODEL_SUFFIX = "_ext"


@dataclass(frozen=True)
class Transform:
    """An extender or a step of voice normalisation, with (name, value) pairs that replace its default options."""

    name: str
    options: tuple[tuple[str, object], ...] = ()

    @classmethod
    def from_spec(cls, spec: str) -> Self:
        """The inverse of `spec`."""
        name, *assignments = spec.split(":")
        options = []
        for assignment in assignments:
            check_input(
                re.fullmatch(r"\w+=[\w.,-]+", assignment),
                f"write the option '{assignment}' of '{name}' as NAME=VALUE, with letters, digits, _ . , -",
            )
            option_name, text = assignment.split("=")
            options.append((option_name, _parse_option_value(text)))
        return cls(name, tuple(options))

    @property
    def spec(self) -> str:
        """The name, then `:OPTION=VALUE` for each option, as in net:contrast=0.5."""
        assignments = [f"{name}={_format_option_value(value)}" for name, value in self.options]
        return ":".join([self.name, *assignments])


@dataclass(frozen=True)
class Condition:
    """The key of every directory of a test, and of every result row."""

    test_set: str
    channel: Channel | None  # None if the speech goes through no telephone channel
    transforms: tuple[Transform, ...]  # applied in order, after the channel
    model: str
    study: StudyName = "bandwidth"

    @classmethod
    def from_name(cls, test_set: str, name: str, model: str, channel: Channel = "decimate") -> Self:
        """The inverse of `name`. `channel` applies if the name is `nb` or starts with an extender."""
        transforms = tuple(map(Transform.from_spec, name.split("+")))
        first_name = transforms[0].name
        is_voice_study = first_name in ("baseline", *get_args(Parameter))
        if first_name in ("wb", "nb", "baseline"):
            transforms = transforms[1:]
        condition = cls(
            test_set,
            None if is_voice_study or first_name == "wb" else channel,
            transforms,
            model,
            "voice" if is_voice_study else "bandwidth",
        )
        check_input(condition.name == name, f"'{name}' is not the name of a condition; write '{condition.name}'")
        return condition

    @property
    def name(self) -> str:
        """The `condition` column of the result tables: wb, nb, net:contrast=0.5, wb+vtln_speaker, rate+pitch ..."""
        specs = [transform.spec for transform in self.transforms]
        if self.study == "voice":
            return "+".join(specs) or "baseline"
        if self.channel is None:
            return "+".join(["wb", *specs])
        if not specs or self.transforms[0].name in get_args(Parameter):
            return "+".join(["nb", *specs])
        return "+".join(specs)

    @property
    def is_original(self) -> bool:
        return self.channel is None and not self.transforms

    @property
    def has_options(self) -> bool:
        return any(transform.options for transform in self.transforms)

    @property
    def wideband_model(self) -> str:
        """The version of the model that is trained on the original speech."""
        return self.model.removesuffix(NARROWBAND_MODEL_SUFFIX).removesuffix(EXTENDED_MODEL_SUFFIX)

    def remove_options(self) -> Self:
        return replace(self, transforms=tuple(Transform(transform.name) for transform in self.transforms))

    def append_transform(self, transform: Transform) -> Self:
        return replace(self, transforms=(*self.transforms, transform))

    def remove_last_transform(self) -> Self:
        """The condition whose audio is the input of the last transform."""
        return replace(self, transforms=self.transforms[:-1])

    def get_original(self) -> Self:
        """The unprocessed speech on the wideband version of the model: `wb`, or the voice study's `baseline`."""
        return replace(self, channel=None, transforms=(), model=self.wideband_model)

    def get_baseline(self, default_channel: Channel | None = None) -> Self:
        """What this condition is tested against: the `nbi` of its channel, or the voice study's `baseline`.

        Wideband speech has no channel of its own, and takes the `nbi` of `default_channel`.
        """
        if self.study == "voice":
            return self.get_original()
        return replace(self.get_original(), channel=self.channel or default_channel, transforms=(Transform("nbi"),))


def _format_option_value(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_format_option_value, value))
    if isinstance(value, float):
        # All digits, so that distinct values have distinct names. A plus sign would separate transforms.
        return str(value).removesuffix(".0").replace("e+", "e")
    return format_value(value)


def _parse_option_value(text: str) -> object:
    if "," in text:
        return tuple(map(_parse_option_value, text.split(",")))
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text)
    return {"true": True, "false": False}.get(text, text)
