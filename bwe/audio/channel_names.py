"""Names and band edges of the telephone channels. This module does not import NumPy."""

from typing import Literal, get_args

# Bit rates in kbit/s, in the order of the codec's mode numbers. The channel `amr` is `amr12.2`.
AmrChannel = Literal["amr4.75", "amr5.15", "amr5.9", "amr6.7", "amr7.4", "amr7.95", "amr10.2", "amr12.2"]
Channel = Literal["decimate", "telephone", "g711u", "g711a", "gsm", "amr", AmrChannel]

# The pass band in Hz.
TELEPHONE_BAND_HZ = (300.0, 3400.0)
# The start of the resampler's roll-off.
DECIMATE_EDGE_HZ = 3750.0


def get_band_edge(channel: Channel) -> float:
    """Return the upper edge in Hz of the channel's pass band. An extender estimates the spectrum above it."""
    return DECIMATE_EDGE_HZ if channel == "decimate" else TELEPHONE_BAND_HZ[1]


def get_amr_mode(channel: Channel) -> int:
    """Return the AMR-NB mode number, 0 to 7."""
    return get_args(AmrChannel).index("amr12.2" if channel == "amr" else channel)
