"""Preparation of training data from wideband utterances."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bwe.audio.channel_names import Channel
from bwe.audio.channels import apply_channel
from bwe.audio.files import quantize_pcm16
from bwe.audio.resampling import WIDEBAND_RATE
from bwe.audio.samples import require_samples
from bwe.errors import check_input
from bwe.jobs import Jobs


def simulate_received_speech(wideband: np.ndarray, channel: Channel) -> np.ndarray:
    """Return an extender's input for 16 kHz speech: the 8 kHz output of `channel`, quantised to 16 bits."""
    narrowband, _ = apply_channel(wideband, WIDEBAND_RATE, channel)
    return quantize_pcm16(narrowband)


def trim_to_even_length(wideband: np.ndarray) -> np.ndarray:
    """Resampling to 8 kHz and back preserves the length only if it is even."""
    return wideband[: len(wideband) // 2 * 2]


def map_training_utterances[Result](
    function: Callable[[np.ndarray], Result],
    utterances: Sequence[np.ndarray],
    seed: int,
    jobs: Jobs,
    max_utterances: int | None = None,
) -> Iterator[Result]:
    """Yield `function(samples)` for up to `max_utterances` utterances, omitting those that are all zero.

    The order is a permutation seeded by `seed`, so that any prefix samples all speakers.
    """

    def process_utterance(index: int) -> Result | None:
        samples = trim_to_even_length(require_samples(utterances[index], f"training utterance {index}"))
        return function(samples) if samples.any() else None

    indices = np.random.default_rng(seed).permutation(len(utterances))[:max_utterances]
    has_speech = False
    for result in jobs.map_items(process_utterance, indices.tolist(), "Analysing"):
        if result is not None:
            has_speech = True
            yield result
    check_input(has_speech, "the training utterances are all silent or empty; specify speech")
