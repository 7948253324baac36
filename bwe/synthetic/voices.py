"""Speaker parameters of the formant synthesiser."""

from dataclasses import dataclass

import numpy as np

# Parameter medians are interpolated linearly between these ages, and are constant outside them.
CHILD_AGE_YEARS = 6
ADULT_AGE_YEARS = 18


@dataclass(frozen=True)
class Voice:
    """The glottal quotients `oq`, `rq` and `sq` are defined as in `bwe.voice.quotients`."""

    pitch_hz: float = 120.0  # median
    tract_length: float = 1.0  # vocal tract length, relative to an adult male's
    speaking_rate: float = 1.0  # phone durations are divided by it
    oq: float = 0.6
    rq: float = 0.08
    sq: float = 2.0
    breathiness: float = 0.02  # the noise fraction of the glottal source; 1 is a whisper
    formant_jitter: float = 0.03  # standard deviation of the log formant frequencies between tokens of a phone


def draw_voice(age_years: float, gender: str, rng: np.random.Generator) -> Voice:
    """Sample a voice for `age_years` and `gender` ("m" or "f"). Children are higher-pitched, slower and breathier."""

    def draw_parameter(child: float, male: float, female: float, log_std: float) -> float:
        """Sample a log-normal value, clipped to two standard deviations, given the median of each group."""
        adult = male if gender == "m" else female
        median = np.interp(age_years, (CHILD_AGE_YEARS, ADULT_AGE_YEARS), (child, adult))
        return float(median * np.exp(log_std * np.clip(rng.normal(), -2, 2)))

    return Voice(
        pitch_hz=draw_parameter(child=300, male=115, female=205, log_std=0.1),
        tract_length=draw_parameter(child=0.76, male=1.0, female=0.87, log_std=0.03),
        speaking_rate=draw_parameter(child=0.8, male=1.0, female=1.0, log_std=0.08),
        oq=draw_parameter(child=0.76, male=0.56, female=0.66, log_std=0.07),
        rq=draw_parameter(child=0.13, male=0.06, female=0.09, log_std=0.15),
        sq=draw_parameter(child=2.4, male=2.0, female=2.0, log_std=0.12),
        breathiness=draw_parameter(child=0.05, male=0.015, female=0.03, log_std=0.25),
        formant_jitter=draw_parameter(child=0.05, male=0.035, female=0.035, log_std=0.1),
    )
