"""Options of the MFCC front end."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal, Self

from bwe.errors import check_input
from bwe.runtime.options import require_positive

HTK_ONLY_SETTINGS = ("use_power", "vtln_low", "vtln_high")
# The data directory tables that hold VTLN warps.
WARP_TABLES = ("spk2warp", "utt2warp")
# The recogniser's limit on an utterance: ten minutes. The memory of the search is proportional to the frame count.
MAX_FRAMES = 60_000

# The fields of MfccOptions by name, as parsed from JSON.
type FeatureSettings = dict[str, Any]


@dataclass(frozen=True)
class MfccOptions:
    """Kaldi's option names, with the papers' values as defaults. The window is always Hamming; there is no dither."""

    front_end: Annotated[Literal["htk", "python_speech_features"], "MFCC implementation"] = "htk"
    sample_frequency: Annotated[int, "required sample rate in Hz; 0 accepts any"] = 0
    frame_length: Annotated[float, "frame length in ms"] = 25.0
    frame_shift: Annotated[float, "frame shift in ms"] = 10.0
    preemphasis_coefficient: Annotated[float, "pre-emphasis coefficient"] = 0.97
    num_mel_bins: Annotated[int, "number of mel filters"] = 21
    num_ceps: Annotated[int, "number of cepstral coefficients, including C0"] = 13
    cepstral_lifter: Annotated[float, "lifter coefficient; 0 disables liftering"] = 22.0
    low_freq: Annotated[float, "lower edge of the filters in Hz"] = 0.0
    high_freq: Annotated[float, "upper edge in Hz; 0 or less is an offset from the Nyquist frequency"] = 0.0
    use_energy: Annotated[bool, "raw log energy instead of C0"] = False
    use_power: Annotated[
        bool | None, "filter the power spectrum, not its magnitude (default: only with python_speech_features)"
    ] = None
    vtln_low: Annotated[float, "HTK's lower warp cut-off in Hz"] = 100.0
    vtln_high: Annotated[float, "HTK's upper warp cut-off in Hz; 0 is 80% of the upper edge"] = 0.0

    def __post_init__(self) -> None:
        require_positive(self, "num_mel_bins", "num_ceps", "vtln_low")
        require_positive(self, "sample_frequency", "low_freq", "cepstral_lifter", "vtln_high", or_zero=True)
        check_input(
            1 <= self.frame_shift <= self.frame_length <= 1000,
            f"need 1 <= --frame-shift <= --frame-length <= 1000, not {self.frame_shift:g} and {self.frame_length:g}",
        )
        check_input(
            self.num_ceps <= self.num_mel_bins,
            f"--num-ceps cannot exceed --num-mel-bins ({self.num_ceps} > {self.num_mel_bins})",
        )
        if self.front_end == "python_speech_features":
            check_input(
                self.use_power is not False,
                "--use-power=false needs --front-end=htk: python_speech_features always filters the power spectrum",
            )
            check_input(
                (self.vtln_low, self.vtln_high) == (MfccOptions.vtln_low, MfccOptions.vtln_high),
                "--vtln-low and --vtln-high need --front-end=htk: python_speech_features has no warp",
            )

    def to_settings(self) -> FeatureSettings:
        """Return the form that archives and models store, in which an unset `use_power` is false."""
        return asdict(self) | {"use_power": bool(self.use_power)}

    @classmethod
    def from_settings(cls, settings: FeatureSettings) -> Self:
        """Return options that reproduce stored features. Settings that their front end ignores keep their defaults."""
        is_htk = settings["front_end"] == "htk"
        return cls(**{name: value for name, value in settings.items() if is_htk or name not in HTK_ONLY_SETTINGS})
