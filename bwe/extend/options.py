"""The built-in extension methods and their options. NumPy is not imported.

A field's name is a command-line option, and a key in conf files and stored models.
"""

from dataclasses import dataclass, field, fields
from functools import partial
from importlib.util import find_spec
from typing import Annotated, Literal

from bwe.audio.channel_names import Channel
from bwe.errors import check_input
from bwe.runtime.options import get_option_types, require_positive

# Annotations of fields that subclasses redeclare with another default.
GainLow = Annotated[float, "lower edge of the gain band in Hz"]
GainHigh = Annotated[float, "upper edge of the gain band in Hz"]
GainSmoothing = Annotated[float, "span in ms over which the gain is averaged; 0 is one frame"]
AtomCount = Annotated[int, "atoms in each dictionary"]
MaxFrames = Annotated[int, "maximum number of training frames, voiced and unvoiced together"]
FrameStep = Annotated[int, "train on every Nth frame of an utterance"]
Coupling = Annotated[float, "weight of the mapping error (eta)"]
Ridge = Annotated[float, "weight of the maps' squared norm (zeta T)"]
Iterations = Annotated[int, "training iterations"]
Contrast = Annotated[float, "scale of the envelope's deviation from its mean, which least squares underestimates"]
MaxUtterances = Annotated[int, "maximum number of training utterances"]
Speeds = Annotated[tuple[float, ...], "speed perturbation factors, one training copy each; higher is more childlike"]
OtherChannels = Annotated[tuple[Channel, ...], "channels that alternate with --channel over the training copies"]
Width = Annotated[int, "units in each layer"]
Dilations = Annotated[tuple[int, ...], "dilation of each residual block"]
Epochs = Annotated[float, "passes over the training copies"]
LevelWeight = Annotated[float, "loss weight of a speaker's mean error; the remaining error has weight 1"]
FricativeWeight = Annotated[float, "loss weight of the energy that fricatives lack"]
DisturbanceWeight = Annotated[float, "loss weight of the audible disturbance, in which too much energy costs most"]
RecogniserWeight = Annotated[float, "loss weight of the recogniser's negated log posterior"]

MIN_GAIN_BANDWIDTH_HZ = 50
NARROWBAND_NYQUIST_HZ = 4000


@dataclass(frozen=True)
class ExtenderOptions:
    """The base class of every method's options."""


@dataclass(frozen=True)
class NbiOptions(ExtenderOptions):
    """Interpolation has no options."""


@dataclass(frozen=True)
class GainOptions(ExtenderOptions):
    """The band in which the estimate's energy is matched to the input's."""

    gain_low: GainLow = 3000.0
    gain_high: GainHigh = 3400.0
    gain_smoothing: GainSmoothing = 0.0
    level_smoothing: Annotated[float, "span in ms over which the high band's level is smoothed"] = 40.0

    def __post_init__(self) -> None:
        require_positive(self, "gain_low", "gain_smoothing", "level_smoothing", or_zero=True)
        check_input(
            self.gain_low + MIN_GAIN_BANDWIDTH_HZ <= self.gain_high <= NARROWBAND_NYQUIST_HZ,
            f"need --gain-low + {MIN_GAIN_BANDWIDTH_HZ} <= --gain-high <= {NARROWBAND_NYQUIST_HZ}, "
            f"but they are {self.gain_low:g} and {self.gain_high:g}",
        )


@dataclass(frozen=True)
class FoldOptions(ExtenderOptions):
    level: Annotated[float, "level of the mirrored band in dB, relative to the top of the input band"] = -6.0


@dataclass(frozen=True)
class NoiseOptions(ExtenderOptions):
    level: Annotated[float, "level of the noise in dB, relative to the top of the input band"] = 0.0


@dataclass(frozen=True)
class WaveformOptions(GainOptions):
    """Options of the methods that sparse-code 20 ms waveform frames."""

    atoms: AtomCount = 1000
    frames: MaxFrames = 80000
    frame_step: FrameStep = 8
    preemphasis: Annotated[float, "pre-emphasis coefficient; 0 disables it"] = 0.97
    window: Annotated[Literal["hann", "sine", "rectangular"], "analysis window"] = "hann"
    sparsity: Annotated[int, "atoms per frame in K-SVD"] = 10
    ksvd_iterations: Annotated[int, "K-SVD iterations"] = 50
    seed: Annotated[int, "seed for selecting the training frames and initial atoms"] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "atoms", "frames", "frame_step", "sparsity")
        require_positive(self, "ksvd_iterations", "seed", or_zero=True)
        check_input(0 <= self.preemphasis < 1, f"--preemphasis must be 0 or more and below 1, not {self.preemphasis:g}")


@dataclass(frozen=True)
class DcdlEdgeOptions(WaveformOptions):
    coding_sparsity: Annotated[int, "atoms per frame when extending"] = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "coding_sparsity")


@dataclass(frozen=True)
class DcdlOptions(DcdlEdgeOptions):
    gain_low: GainLow = 0.0
    gain_high: GainHigh = 4000.0


@dataclass(frozen=True)
class CouplingOptions(ExtenderOptions):
    """The weights and iteration counts of semi-coupled learning."""

    coupling: Coupling = 1.0
    source_penalty: Annotated[float, "l1 weight of the narrowband codes (zeta x)"] = 0.15
    target_penalty: Annotated[float, "l1 weight of the wideband codes (zeta y)"] = 0.15
    ridge: Ridge = 0.1
    iterations: Iterations = 4
    synthesis_iterations: Annotated[int, "re-estimations of each frame when extending"] = 1

    def __post_init__(self) -> None:
        require_positive(self, "coupling", "source_penalty", "target_penalty", "ridge", "iterations")
        require_positive(self, "synthesis_iterations", or_zero=True)


@dataclass(frozen=True)
class ScdlOptions(CouplingOptions, WaveformOptions):
    gain_low: GainLow = 0.0
    gain_smoothing: GainSmoothing = 60.0
    frames: MaxFrames = 160000
    frame_step: FrameStep = 4
    iterations: Iterations = 2
    ksvd_iterations: Annotated[int, "K-SVD iterations that initialise the atoms"] = 2

    def __post_init__(self) -> None:
        CouplingOptions.__post_init__(self)
        WaveformOptions.__post_init__(self)


@dataclass(frozen=True)
class TrainingCopyOptions(ExtenderOptions):
    """Options of the methods that train on perturbed copies of the speech."""

    utterances: MaxUtterances = 2000
    speeds: Speeds = (1.0, 1.2)
    other_channels: OtherChannels = ()
    seed: Annotated[int, "seed for selecting the training utterances and initialising the model"] = 0

    def __post_init__(self) -> None:
        require_positive(self, "utterances", "speeds")
        check_input(
            min(self.speeds) >= 1,
            f"--speeds must be 1 or more, not {min(self.speeds):g}: slowed speech has no energy near 8 kHz",
        )
        require_positive(self, "seed", or_zero=True)


@dataclass(frozen=True)
class EnvelopeOptions(TrainingCopyOptions):
    """Options of the methods that predict the high band's spectral envelope over a whole utterance."""

    contrast: Contrast = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "contrast")


@dataclass(frozen=True)
class ScdlSpecOptions(CouplingOptions, EnvelopeOptions):
    contrast: Contrast = 1.1
    coupling: Coupling = 0.01
    source_penalty: Annotated[float, "l1 weight of the low band's codes (zeta x)"] = 0.05
    target_penalty: Annotated[float, "l1 weight of the envelope's codes (zeta y)"] = 0.01
    ridge: Ridge = 0.01
    iterations: Iterations = 2
    atoms: AtomCount = 1000
    frame_step: FrameStep = 7

    def __post_init__(self) -> None:
        CouplingOptions.__post_init__(self)
        EnvelopeOptions.__post_init__(self)
        require_positive(self, "atoms", "frame_step")


@dataclass(frozen=True)
class HmmOptions(EnvelopeOptions):
    states: Annotated[int, "HMM states, each a cluster of high-band envelopes"] = 64
    cepstra: Annotated[int, "low-band cepstra that the states emit, with their deltas"] = 12
    utterances: MaxUtterances = 800

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "states", "cepstra")


@dataclass(frozen=True)
class NetworkOptions(TrainingCopyOptions):
    """Options of the methods that train a TDNN."""

    utterances: MaxUtterances = 2500
    speeds: Speeds = (1, 1.1, 1.25)
    other_channels: OtherChannels = ("telephone", "g711u", "gsm")
    width: Width = 160
    dilations: Dilations = (1, 2, 4, 2, 1)
    epochs: Epochs = 2.7
    learning_rate: Annotated[float, "peak learning rate of AdamW"] = 0.002
    weight_decay: Annotated[float, "decoupled weight decay"] = 0.05
    dropout: Annotated[float, "dropout probability"] = 0.0
    level_weight: LevelWeight = 0.2
    fricative_weight: FricativeWeight = 0.0
    disturbance_weight: DisturbanceWeight = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "width", "dilations", "epochs", "learning_rate", "level_weight")
        require_positive(self, "weight_decay", "fricative_weight", "disturbance_weight", or_zero=True)
        check_input(0 <= self.dropout < 1, f"--dropout must be 0 or more and below 1, not {self.dropout:g}")

    def get_recogniser_weight(self) -> float:
        return 0.0


@dataclass(frozen=True)
class NetOptions(NetworkOptions, EnvelopeOptions):
    epochs: Epochs = 2.0
    level_weight: LevelWeight = 1.0
    fricative_weight: FricativeWeight = 1.5
    disturbance_weight: DisturbanceWeight = 16.0
    level: Annotated[float, "gain of the estimated band in dB"] = -4.0
    modulation: Annotated[float, "share of the noise's power that follows the pitch pulses"] = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_input(0 <= self.modulation <= 1, f"--modulation must be from 0 to 1, not {self.modulation:g}")


@dataclass(frozen=True)
class RecogniserLossOptions(NetworkOptions):
    recogniser_weight: RecogniserWeight = 50.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "recogniser_weight")

    def get_recogniser_weight(self) -> float:
        return self.recogniser_weight


@dataclass(frozen=True)
class NetAsrOptions(RecogniserLossOptions, EnvelopeOptions):
    """The recogniser's loss, over the whole utterance."""


@dataclass(frozen=True)
class NetLiveOptions(RecogniserLossOptions):
    epochs: Epochs = 2.5
    level_weight: LevelWeight = 0.5
    width: Width = 96
    dilations: Dilations = (1, 2, 4, 8)


# Options that can change without retraining, by name for all methods: `bwe extend` accepts them, and a sweep reuses
# the trained model. No training option may have one of these names.
SYNTHESIS_OPTIONS = frozenset(get_option_types(GainOptions)) | {
    "level",
    "contrast",
    "modulation",
    "coding_sparsity",
    "synthesis_iterations",
}


@dataclass(frozen=True)
class Method:
    """An entry of METHODS."""

    # With `class_path` it identifies the method when a model is saved, so no two methods may have both in common.
    options_class: type[ExtenderOptions]
    # MODULE:CLASS of a BuiltinExtender, imported on first use.
    class_path: str
    # The method whose trained model this one uses, usually itself; None if it is not trainable.
    model: str | None = None
    # A module that it needs, from the extra that has the method's name.
    required_module: str | None = None
    # Option name -> values that `bwe tune-extender` tries.
    sweep: dict[str, tuple[float, ...]] = field(default_factory=dict)
    # It is a network that PyTorch trains. The package has a trained model, which runs without PyTorch.
    is_network: bool = False
    # Training needs transcribed speech, a GMM recogniser and its lang directory.
    needs_recogniser: bool = False
    # One model is trained across the channels, and serves any of them.
    serves_all_channels: bool = False
    # Its extender has `create_stream`.
    is_causal: bool = False


_DCDL_EDGE_SWEEP: dict[str, tuple[float, ...]] = {"gain_low": (2000.0, 2500.0, 3000.0)}
_SCDL_SWEEP = {
    "gain_low": (0.0, 2000.0, 3000.0),
    "source_penalty": (0.25,),
    "target_penalty": (0.25,),
    "coupling": (3.0,),
    "ridge": (10.0,),
}
_SCDL_SPEC_SWEEP = {"contrast": (1.0, 1.1, 1.2), "source_penalty": (0.1,)}
_NetworkMethod = partial(Method, is_network=True, serves_all_channels=True)

METHODS: dict[str, Method] = {
    "nbi": Method(NbiOptions, "bwe.extend.baselines.nbi:Nbi"),
    "noise": Method(NoiseOptions, "bwe.extend.baselines.noise:Noise"),
    "fold": Method(FoldOptions, "bwe.extend.baselines.fold:Fold"),
    "dcdl": Method(DcdlOptions, "bwe.extend.waveform.dcdl:Dcdl", model="dcdl"),
    "dcdl_edge": Method(DcdlEdgeOptions, "bwe.extend.waveform.dcdl:Dcdl", model="dcdl", sweep=_DCDL_EDGE_SWEEP),
    "scdl": Method(ScdlOptions, "bwe.extend.waveform.scdl:Scdl", model="scdl", sweep=_SCDL_SWEEP),
    "scdl_spec": Method(
        ScdlSpecOptions, "bwe.extend.envelope.scdl_spec:ScdlSpec", model="scdl_spec", sweep=_SCDL_SPEC_SWEEP
    ),
    "hmm": Method(HmmOptions, "bwe.extend.envelope.hmm:Hmm", model="hmm", required_module="pomegranate"),
    "net": _NetworkMethod(NetOptions, "bwe.extend.neural.net:Net", model="net"),
    "net_asr": _NetworkMethod(NetAsrOptions, "bwe.extend.neural.net:NetAsr", model="net_asr", needs_recogniser=True),
    "net_live": _NetworkMethod(
        NetLiveOptions, "bwe.extend.neural.live:NetLive", model="net_live", needs_recogniser=True, is_causal=True
    ),
}


def is_trainer_installed(method: str) -> bool:
    """Return whether the libraries that train `method`, a key of METHODS, are installed. None is imported."""
    module_name = "torch" if METHODS[method].is_network else METHODS[method].required_module
    return module_name is None or find_spec(module_name) is not None


def get_synthesis_options(method: str) -> dict[str, object]:
    """Return the name and annotation of each option of `method` in SYNTHESIS_OPTIONS. An external extender has none."""
    if method not in METHODS:
        return {}
    return {
        option.name: option.type for option in fields(METHODS[method].options_class) if option.name in SYNTHESIS_OPTIONS
    }
