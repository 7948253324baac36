"""Settings of the likelihood search."""

from dataclasses import dataclass
from typing import Annotated, Literal

from bwe.errors import check_input
from bwe.runtime.options import format_flag
from bwe.voice.options import VoiceChange

Parameter = Literal["pitch", "rate", "oq", "rq", "sq", "vtln", "vtln_wide", "vtln_speaker"]
Grid = tuple[float, ...]
MAX_GRID_SIZE = 100


def is_warp(parameter: str) -> bool:
    return parameter.startswith("vtln")


def create_voice_change(parameter: str, value: float) -> VoiceChange:
    field_name = "duration" if parameter == "rate" else parameter
    return VoiceChange(**{field_name: value})


@dataclass(frozen=True)
class VoiceSearchOptions:
    """conf/paper/ has the paper's grids for each direction."""

    pitch_grid: Annotated[Grid, "target pitches in Hz"] = ()
    rate_grid: Annotated[Grid, "factors on the duration"] = ()
    oq_grid: Annotated[Grid, "factors on the open quotient"] = ()
    rq_grid: Annotated[Grid, "factors on the return quotient"] = ()
    sq_grid: Annotated[Grid, "factors on the speed quotient"] = ()
    vtln_grid: Annotated[Grid, "warps"] = ()
    wide_grid: Annotated[Grid, "warps for vtln_wide and vtln_speaker"] = tuple(
        percent / 100 for percent in range(70, 131, 3)
    )
    backoff_keeps: Annotated[Literal["lower", "higher"], "which of two warps the back-off keeps"] = "lower"

    def get_grid(self, parameter: Parameter) -> list[float]:
        """The grid, with the identity value first, so that a tie selects it."""
        name = "wide_grid" if parameter in ("vtln_wide", "vtln_speaker") else f"{parameter}_grid"
        grid = getattr(self, name)
        check_input(
            0 < len(grid) <= MAX_GRID_SIZE,
            f"specify {format_flag(name)} 1 to {MAX_GRID_SIZE} values, or use --config conf/paper/children.conf",
        )
        identity_value = 0.0 if parameter == "pitch" else 1.0
        return list(dict.fromkeys([identity_value, *grid]))
