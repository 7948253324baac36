"""The settings of the two studies. Each field is an option of `bwe run-stage`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from bwe.audio.channel_names import Channel
from bwe.errors import check_input
from bwe.experiment.sweeps import split_method_list
from bwe.extend import specs
from bwe.jobs import Jobs
from bwe.runtime.options import REPEATED, format_flag, get_option_types, parse_value

Methods = Annotated[
    tuple[str, ...], "conditions to compute besides the baselines, with any options; by default all", REPEATED
]
Model = Literal["mono", "tri1", "tri2", "tri3", "mono_ext", "tri1_ext", "tri2_ext", "tri3_ext"]
ExternalSpecs = Annotated[tuple[str, ...], f"NAME=SPEC, where SPEC is {specs.SPEC_FORMS}", REPEATED]

PRETRAINED_PREFIX = "hf:"
# Each model is trained from the alignments of the one before it.
TRAINING_ORDER = ("mono", "tri1", "tri2", "tri3")
# The models that --adapt false leaves out.
ADAPTED_MODELS = ("tri2", "tri3")


@dataclass(frozen=True)
class StudySettings:
    methods: Methods = ()
    leaves: Annotated[int, "tied states of a triphone system"] = 1000
    gaussians: Annotated[int, "Gaussians of a triphone system"] = 8000
    lm_texts: Annotated[
        tuple[Path, ...], "Kaldi text for the language model; by default the training sets'", REPEATED
    ] = ()
    conf: Annotated[Path | None, "directory whose files replace those in --default-conf"] = None
    default_conf: Annotated[Path | None, "conf/ directory; by default the package's"] = None
    nj: Annotated[int, "parallel jobs; 0 is one for each core"] = 0
    train_cmd: Annotated[str, "--cmd of every step except decoding and tune-weights"] = "local"
    decode_cmd: Annotated[str, "--cmd of decoding and tune-weights"] = "local"
    note: Annotated[str, "text shown with the tables"] = ""
    recipe: Annotated[str, "name of the recipe, shown in the report"] = ""

    def __post_init__(self) -> None:
        if self.methods:
            object.__setattr__(self, "methods", tuple(split_method_list(_join_values(self.methods))))
            check_input(self.methods, "--methods names no method; omit it to run all")

    @property
    def train_jobs(self) -> Jobs:
        return Jobs(self.nj, self.train_cmd)

    @property
    def decode_jobs(self) -> Jobs:
        return Jobs(self.nj, self.decode_cmd)


@dataclass(frozen=True)
class BandwidthSettings(StudySettings):
    channel: Annotated[tuple[Channel, ...], "telephone channels; see bwe narrowband --help"] = ("decimate",)
    models: Annotated[
        tuple[Model, ...] | None,
        "recognisers (default: tri1 and tri3); NAME_ext is trained on each row's extended speech",
    ] = None
    extender: ExternalSpecs = ()
    shipped: Annotated[bool, "use the shipped networks even if PyTorch is installed"] = False
    tune: Annotated[bool, "tune the extenders on the development set"] = True
    adapt: Annotated[bool, "add the speaker-adapted recogniser and VTLN"] = True
    asr: Annotated[str, "hf:MODEL, a pretrained model that also decodes the 16 kHz conditions"] = ""
    lm: Annotated[Path | None, "ARPA model; by default a bigram is trained"] = None
    train_set: Annotated[str, "training set of the recognisers"] = "train_adult"
    dev_set: Annotated[str, "development set"] = "dev_child"
    test_set: Annotated[tuple[str, ...], "test sets"] = ("test_child",)
    narrowband_sets: Annotated[tuple[str, ...], "those of the test sets that are 8 kHz recordings"] = ()
    matched_set: Annotated[str, "further test set, decoded as wideband only; may be empty"] = "test_adult"
    extender_sets: Annotated[
        tuple[str, ...],
        "training sets of the extenders; without --lm and --lm-texts, also the text of the language model",
    ] = ("train_adult", "train_child")
    quality_set: Annotated[str, "subset of the first test set for the quality measures; by default all of it"] = ""
    pesq_files: Annotated[int, "utterances for PESQ; 0 is all"] = 125

    def __post_init__(self) -> None:
        super().__post_init__()
        option_types = get_option_types(type(self))
        for name in ("channel", "models", "test_set"):
            if (values := getattr(self, name)) is not None:
                parsed_values = parse_value(option_types[name], _join_values(values))
                check_input(parsed_values, f"{format_flag(name)} names nothing; omit it for the default")
                object.__setattr__(self, name, tuple(dict.fromkeys(parsed_values)))
        adapted_models = [model for model in self.models or () if model.startswith(ADAPTED_MODELS)]
        check_input(self.adapt or not adapted_models, f"--adapt false leaves out {' '.join(adapted_models)}; omit one")
        is_valid_model = self.asr.startswith(PRETRAINED_PREFIX) and self.asr != PRETRAINED_PREFIX
        check_input(not self.asr or is_valid_model, f"--asr takes hf:MODEL_OR_DIRECTORY, not '{self.asr}'")


@dataclass(frozen=True)
class VoiceSettings(StudySettings):
    system: Annotated[Literal["word", "tri1"], "word (whole-word HMMs) or tri1 (triphones)"] = "word"
    adult_train: Annotated[str, "training set of the adults' model"] = "train_adult"
    adult_dev: Annotated[str, "set on which the weights of the adults' model are tuned"] = "dev_child"
    adult_test: Annotated[str, "adults' test set"] = "test_adult"
    child_train: Annotated[str, "training set of the children's model"] = "train_child"
    child_dev: Annotated[str, "set on which the weights of the children's model are tuned"] = "dev_child"
    child_test: Annotated[str, "children's test set for the adults' model"] = "test_child"
    child_matched: Annotated[str, "children's test set for the children's model"] = "test_child"


def _join_values(values: str | Sequence[str]) -> str:
    """From Python, a list may be one string, as on the command line."""
    return values if isinstance(values, str) else " ".join(values)
