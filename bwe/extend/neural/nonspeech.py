"""Random tones, music and noise at 16 kHz. A network is trained to add little to them."""

import numpy as np

from bwe.audio.resampling import WIDEBAND_RATE

MAX_PARTIAL_HZ = 4000


def generate_nonspeech(generator: np.random.Generator) -> np.ndarray:
    """Return 1 to 5 s of a random kind at a random level, which may be gated, and may have a noise floor."""
    times = np.arange(2 * generator.integers(WIDEBAND_RATE // 2, 5 * WIDEBAND_RATE // 2)) / WIDEBAND_RATE
    generate_source = (_generate_tones, _generate_music, _generate_noise)[generator.integers(3)]
    samples = generate_source(generator, times)
    if generator.random() < 0.5:
        phases = times / _draw_log_uniform(generator, 0.15, 3) + generator.random()
        samples *= phases % 1 < generator.uniform(0.3, 0.8)
    if generator.random() < 0.6:
        samples += _draw_log_uniform(generator, 1e-3, 0.1) * samples.std() * _generate_noise(generator, times)
    peak = _draw_log_uniform(generator, 0.003, 0.5)
    return (samples * peak / (np.abs(samples).max() or 1)).astype(np.float32)


def _generate_tones(generator: np.random.Generator, times: np.ndarray) -> np.ndarray:
    """One to three sinusoids, each steady or swept."""
    samples = np.zeros_like(times)
    for _ in range(generator.integers(1, 4)):
        start_hz, stop_hz = generator.uniform(100, MAX_PARTIAL_HZ, 2)
        frequencies_hz = np.linspace(start_hz, stop_hz if generator.random() < 0.2 else start_hz, len(times))
        samples += np.sin(2 * np.pi * frequencies_hz.cumsum() / WIDEBAND_RATE)
    return samples


def _generate_music(generator: np.random.Generator, times: np.ndarray) -> np.ndarray:
    """One to three voices of harmonic notes, which decay or are sustained."""
    samples = np.zeros_like(times)
    for _ in range(generator.integers(1, 4)):
        note_indices, note_times = np.divmod(times, _draw_log_uniform(generator, 0.12, 1))
        pitches_hz = _draw_log_uniform(generator, 80, 600) * 2 ** (generator.integers(15, size=50) / 12)
        frequencies_hz = pitches_hz[note_indices.astype(int)]
        phases = (2 * np.pi * frequencies_hz * note_times).astype(np.float32)
        attack = np.minimum(note_times / _draw_log_uniform(generator, 0.001, 0.05), 1)
        envelope = attack * np.exp(-note_times / _draw_log_uniform(generator, 0.08, 3))
        rolloff = generator.uniform(0.3, 2.5)
        for harmonic in range(1, min(int(MAX_PARTIAL_HZ / pitches_hz.min()), 24) + 1):
            gain = generator.uniform(0.3, 1) * harmonic**-rolloff
            samples += gain * envelope * np.sin(harmonic * phases) * (harmonic * frequencies_hz < MAX_PARTIAL_HZ)
    return samples


def _generate_noise(generator: np.random.Generator, times: np.ndarray) -> np.ndarray:
    """Unit-variance noise with a random spectral slope, over all frequencies or in one band."""
    frequencies_hz = np.fft.rfftfreq(len(times), 1 / WIDEBAND_RATE)
    response = (frequencies_hz + 100) ** generator.uniform(-1, 0.4)
    if generator.random() < 0.3:
        centre_hz = generator.uniform(300, MAX_PARTIAL_HZ)
        response /= 1 + ((frequencies_hz - centre_hz) / _draw_log_uniform(generator, 100, 1500)) ** 6
    noise = np.fft.irfft(np.fft.rfft(generator.standard_normal(len(times))) * response)
    return noise / noise.std()


def _draw_log_uniform(generator: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(generator.uniform(np.log(low), np.log(high))))
