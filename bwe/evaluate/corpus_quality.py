"""Speech quality of many recordings."""

from collections.abc import Mapping

import numpy as np

from bwe.audio.files import read_audio
from bwe.audio.resampling import WIDEBAND_RATE, resample_audio
from bwe.data.audio_source import AudioSource
from bwe.data.operations import sample_evenly
from bwe.dsp.delay import measure_delay
from bwe.errors import check_input, log_item_warning
from bwe.evaluate.measure_files import DELAY_COLUMN, Measures
from bwe.evaluate.quality import measure
from bwe.jobs import Jobs
from bwe.runtime.utterances import UtteranceResults, map_utterances

# The delay is measured over the start of a recording.
DELAY_WINDOW_SECONDS = 120
# A codec's phase response moves the peak of the cross-correlation by less than this.
MIN_DELAY_SECONDS = 0.0005


def measure_recording_pairs(
    reference_sources: Mapping[str, AudioSource],
    test_sources: Mapping[str, AudioSource],
    pesq_files: int,
    audio_channel: int | None,
    jobs: Jobs,
    set_name: object,
) -> UtteranceResults[Measures]:
    """Measure each test recording against the reference of the same name. Raise InputError only if all fail."""
    check_input(pesq_files >= 0, f"--pesq-files must be 0 or more, not {pesq_files}")
    pesq_names = set(sample_evenly(list(reference_sources), pesq_files or len(reference_sources)))

    def measure_pair(name: str, reference_source: AudioSource) -> Measures:
        check_input(name in test_sources, "has no counterpart among the test files")
        reference, reference_sample_rate = read_audio(reference_source, audio_channel)
        test, test_sample_rate = read_audio(test_sources[name], audio_channel)
        sample_rate = min(reference_sample_rate, WIDEBAND_RATE)
        check_input(
            min(test_sample_rate, WIDEBAND_RATE) == sample_rate,
            f"is at {test_sample_rate} Hz but its reference at {reference_sample_rate} Hz; "
            "run bwe extend --method nbi on the narrowband one",
        )
        reference = resample_audio(reference, reference_sample_rate, sample_rate)
        test = resample_audio(test, test_sample_rate, sample_rate)
        return _measure_aligned(reference, test, sample_rate, with_pesq=name in pesq_names)

    results = map_utterances(measure_pair, reference_sources, jobs, set_name, max_failure_share=1)
    delays_ms = {name: measures[DELAY_COLUMN] for name, measures in results.values.items()}
    log_item_warning(
        "test recordings with a delay, measured after removing it",
        [f"{name} {abs(delay):g} ms {'late' if delay > 0 else 'early'}" for name, delay in delays_ms.items() if delay],
    )
    return results


def _measure_aligned(reference: np.ndarray, test: np.ndarray, sample_rate: int, with_pesq: bool) -> Measures:
    """Return the measures of the signals after aligning them, and the delay of `test`."""
    window_samples = DELAY_WINDOW_SECONDS * sample_rate
    delay_samples = measure_delay(test[:window_samples], reference[:window_samples])
    if abs(delay_samples) < MIN_DELAY_SECONDS * sample_rate:
        delay_samples = 0
    measures = measure(reference[max(-delay_samples, 0) :], test[max(delay_samples, 0) :], sample_rate, with_pesq)
    return measures | {DELAY_COLUMN: 1000 * delay_samples / sample_rate}
