"""Options of voice modification."""

from dataclasses import dataclass
from typing import Annotated

from bwe.errors import check_input
from bwe.runtime.options import format_flag

MIN_PITCH_HZ = 50.0
MAX_PITCH_HZ = 600.0
MIN_FACTOR = 0.25
MAX_FACTOR = 4.0


@dataclass(frozen=True)
class VoiceChange:
    """The defaults change nothing. A scaled quotient is clipped so that the glottal phases still fit in the cycle."""

    pitch: Annotated[float, "target median pitch, 50 to 600 Hz; 0 keeps the pitch"] = 0.0
    duration: Annotated[float, "factor on the duration, 0.25 to 4"] = 1.0
    oq: Annotated[float, "factor on the open quotient, 0.25 to 4"] = 1.0
    rq: Annotated[float, "factor on the return quotient, 0.25 to 4"] = 1.0
    sq: Annotated[float, "factor on the speed quotient, 0.25 to 4"] = 1.0

    def __post_init__(self) -> None:
        check_input(
            self.pitch == 0 or MIN_PITCH_HZ <= self.pitch <= MAX_PITCH_HZ,
            f"--pitch must be a target from {MIN_PITCH_HZ:g} to {MAX_PITCH_HZ:g} Hz, or 0 for no change; "
            f"got {self.pitch:g}",
        )
        for field_name in ("duration", "oq", "rq", "sq"):
            factor = getattr(self, field_name)
            check_input(
                MIN_FACTOR <= factor <= MAX_FACTOR,
                f"{format_flag(field_name)} must be a factor from {MIN_FACTOR:g} to {MAX_FACTOR:g}; got {factor:g}",
            )
