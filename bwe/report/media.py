"""Audio, spectrograms and figures as data URIs, which make the report self-contained."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from matplotlib import colormaps
from PIL import Image

from bwe.audio.files import read_audio
from bwe.data.datadir import AudioSource
from bwe.report.plots import (
    COLUMN_INCHES,
    FFT_SIZE,
    PAGE_INCHES,
    SPECTROGRAM_COLOUR_MAP,
    SPECTROGRAM_RANGE_DB,
    compute_spectrogram_db,
)

MAX_EXCERPT_SECONDS = 10
# Every spectrogram spans 0 to 8 kHz. The bins above a narrowband signal's Nyquist frequency get EMPTY_BIN_DB.
SPECTROGRAM_BIN_COUNT = FFT_SIZE // 2 + 1
EMPTY_BIN_DB = -200
IMAGE_QUALITY = 80


class Player(NamedTuple):
    label: str
    seconds: float
    audio_uri: str
    spectrogram_uri: str


def create_players(source_by_label: Mapping[str, AudioSource]) -> list[Player]:
    """Encode the first MAX_EXCERPT_SECONDS of each source. All spectrograms use the colour scale of the first."""
    players = []
    peak_db = None
    for label, source in source_by_label.items():
        samples, sample_rate = read_audio(source)
        excerpt = samples[: MAX_EXCERPT_SECONDS * sample_rate]
        spectrogram_db = compute_spectrogram_db(excerpt, sample_rate)[:SPECTROGRAM_BIN_COUNT, ::2]
        if peak_db is None:
            peak_db = spectrogram_db.max()
        uris = _encode_audio(excerpt, sample_rate), _encode_spectrogram(spectrogram_db, peak_db)
        players.append(Player(label, len(excerpt) / sample_rate, *uris))
    return players


def encode_figure(path: Path) -> str:
    """Return a PNG file as WebP, which is several times smaller."""
    with Image.open(path) as image:
        return _encode_image(image.convert("RGB"))


def is_wide_figure(path: Path) -> bool:
    """Return True if the PNG file is for both columns of a paper."""
    with Image.open(path) as image:
        return image.width / image.info["dpi"][0] > (COLUMN_INCHES + PAGE_INCHES) / 2


def _encode_audio(samples: np.ndarray, sample_rate: int) -> str:
    """The format is lossless, because a perceptual codec would alter the high band that is under study."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, sample_rate, "PCM_16", format="FLAC")
    return _encode_data_uri("audio/flac", buffer.getvalue())


def _encode_spectrogram(spectrogram_db: np.ndarray, peak_db: float) -> str:
    """Return an image of every second bin of `spectrogram_db`, (bins, frames)."""
    padding = ((0, SPECTROGRAM_BIN_COUNT - len(spectrogram_db)), (0, 0))
    pixels_db = np.pad(spectrogram_db, padding, constant_values=EMPTY_BIN_DB)[::-2]
    pixels = colormaps[SPECTROGRAM_COLOUR_MAP](1 + (pixels_db - peak_db) / SPECTROGRAM_RANGE_DB, bytes=True)
    return _encode_image(Image.fromarray(pixels[..., :3]))


def _encode_image(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=IMAGE_QUALITY, method=1)
    return _encode_data_uri("image/webp", buffer.getvalue())


def _encode_data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
