"""Options of Kaldi's scripts that no function of bwe has. Any option not listed here is refused by name."""

import re
from pathlib import Path
from typing import NamedTuple

from bwe.errors import check_input
from bwe.runtime.options import format_flag

# Kaldi's run.pl ignores the options that ask a queue for resources.
_LOCAL_RUNNER_PATTERN = re.compile(r"\s*(?:\S*/)?run\.pl(?:\s+--(?:mem|num[-_]threads|gpu|config)\s+\S+)*\s*")
_RUNNER_FLAGS = ("--cmd", "--train-cmd", "--decode-cmd")
_FIELD_COMMANDS = ("filter-scp", "apply-map", "sym2int", "int2sym")


class KaldiOption(NamedTuple):
    """An option that is accepted with the values that describe what bwe does in any case."""

    value_pattern: str = ".*"
    remedy: str = ""  # for any other value
    is_bare: bool = False

    def check_value(self, name: str, value: str) -> None:
        check_input(
            re.fullmatch(self.value_pattern, value, re.IGNORECASE),
            f"{format_flag(name)} '{value}' is not supported: {self.remedy}",
        )


_NO_EFFECT = KaldiOption()
_ZERO = r"0\.?0*"
_STAGE = {"stage": KaldiOption(r"-\d+|0", "a step is skipped if it is up to date, and otherwise runs whole; omit it")}
_ALIGNMENT = _STAGE | {
    "use_graphs": _NO_EFFECT,
    "careful": KaldiOption("false", "bwe segment finds the parts of a transcript that do not match"),
}
_TRAINING = _STAGE | {
    "careful": _ALIGNMENT["careful"],
    "delta_opts": KaldiOption("", "deltas have order 2 and a window of 2 frames"),
    "context_opts": KaldiOption(r"(\s*--(context-width=3|central-position=1))*\s*", "the context is always a triphone"),
    "cluster_thresh": KaldiOption("-1", "the tree's leaves are not clustered; lower NUM-LEAVES"),
}
_FMLLR = {"fmllr_update_type": KaldiOption("full", "transforms are always full; a prior serves short speakers")}
_DECODING = _STAGE | {
    "num_threads": _NO_EFFECT,
    "parallel_opts": _NO_EFFECT,
    "skip_diagnostics": _NO_EFFECT,
    "scoring_opts": KaldiOption("", "set --acwt and --word-ins-penalty, or choose them with bwe tune-weights"),
    "iter": KaldiOption("|final", "only the final model is stored"),
}
KALDI_OPTIONS: dict[str, dict[str, KaldiOption]] = {
    "make-mfcc": {
        "write_utt2num_frames": _NO_EFFECT,
        "write_utt2dur": KaldiOption("false", "run utils/data/get_utt2dur.sh"),
        "dither": KaldiOption(_ZERO, "there is no dither, since the recogniser skips digital silence"),
        "window_type": KaldiOption("hamming", "the window is always Hamming's"),
        "snip_edges": KaldiOption("true", "every frame lies inside the audio"),
        "round_to_power_of_two": KaldiOption("true", "the FFT size is always a power of two"),
        "allow_downsample": KaldiOption("false", "resample in wav.scp, or with bwe narrowband"),
        "allow_upsample": KaldiOption("false", "resample in wav.scp, or with bwe extend --method nbi"),
    },
    "compute-cmvn-stats": {"cmd": _NO_EFFECT, "nj": _NO_EFFECT},
    "validate-data-dir": {"non_print": KaldiOption(is_bare=True)},
    "fix-data-dir": {"spk_extra_files": KaldiOption(r"(\s*spk2\S+)*\s*", "name each such table spk2NAME")},
    "combine-data": {"skip_fix": _NO_EFFECT},
    "copy-data-dir": {"validate_opts": _NO_EFFECT},
    "get-utt2dur": {"cmd": _NO_EFFECT, "nj": _NO_EFFECT, "read_entire_file": _NO_EFFECT},
    "get-reco2dur": {"cmd": _NO_EFFECT, "nj": _NO_EFFECT},
    "train-mono": _TRAINING,
    "train-deltas": _TRAINING,
    "train-lda-mllt": _TRAINING,
    "train-sat": _TRAINING | _FMLLR,
    "align-si": _ALIGNMENT,
    "align-fmllr": _ALIGNMENT | _FMLLR,
    "get-ctm": _STAGE
    | {"cmd": _NO_EFFECT, "use_segments": KaldiOption("true", "times count from the recording's start")},
    # Kaldi's recipes pass one conf/decode.config to decode.sh and decode_fmllr.sh.
    "decode": _DECODING | {"first_beam": _NO_EFFECT, "first_max_active": _NO_EFFECT},
    "decode-fmllr": _DECODING | _FMLLR,
}


def translate_arguments(command_name: str, arguments: list[str]) -> list[str]:
    """Rewrite Kaldi's spellings of options that bwe has."""
    translated_arguments = []
    for previous_argument, argument in zip(["", *arguments], arguments):
        if previous_argument in _RUNNER_FLAGS and _LOCAL_RUNNER_PATTERN.fullmatch(argument):
            argument = "run.pl"
        elif command_name in _FIELD_COMMANDS and argument == "-f":
            argument = "--field"
        elif command_name == "make-mfcc":
            argument = re.sub(r"^--mfcc[-_]config\b", "--config", argument)
        translated_arguments.append(argument)
    has_config = any(argument.startswith("--config") for argument in translated_arguments)
    if command_name == "make-mfcc" and not has_config and Path("conf/mfcc.conf").exists():
        return ["--config=conf/mfcc.conf", *translated_arguments]
    return translated_arguments
