"""Limits on audio header fields. A header outside them is corrupt, and decoding its file could exhaust memory."""

from bwe.errors import check_input

MIN_SAMPLE_RATE = 1000
MAX_SAMPLE_RATE = 768_000
# Summed over all channels: 18 hours of mono at 16 kHz.
MAX_SAMPLE_COUNT = 1 << 30


def require_header_within_limits(location: str, sample_rate: int, sample_count: int) -> None:
    check_input(
        MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE,
        f"{location} declares a sample rate of {sample_rate} Hz, expected {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE}; "
        "correct its header",
    )
    check_input(
        sample_count <= MAX_SAMPLE_COUNT,
        f"{location} declares over {MAX_SAMPLE_COUNT} samples; split it",
    )
