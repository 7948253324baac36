import numpy as np
import pytest
import soundfile

from bwe.audio.channels import narrowband
from bwe.audio.files import open_audio, read_audio, write_audio
from bwe.audio.samples import require_samples
from bwe.data.datadir import AudioSource
from bwe.errors import InputError
from bwe.evaluate import quality
from bwe.extend import methods
from bwe.voice import psts
from bwe.voice.measure import measure

NOISE = 0.05 * np.random.default_rng(3).standard_normal(8000)
INVALID_SAMPLES = {
    "int32": ((NOISE * 2**31).astype(np.int32), "dtype int32"),
    "unscaled": (NOISE * 32768, "divide 16-bit values by 32768"),
    "negative_peak": (np.append(NOISE, -300.0), "peak of 300"),
    "stereo": (np.stack([NOISE, NOISE], axis=1), r"shape \(8000, 2\)"),
    "nan": (np.append(NOISE, np.nan), "NaN"),
    "infinite": (np.append(NOISE, -np.inf), "infinite"),
}
ENTRY_POINTS = {
    "narrowband": narrowband,
    "quality_reference": lambda samples: quality.measure(samples, NOISE, 16000),
    "quality_test": lambda samples: quality.measure(NOISE, samples, 16000),
    "extend": methods.extend,
    "extender": lambda samples: methods.load("fold").extend(samples),
    "train": lambda samples: methods.train("scdl_spec", [samples], "decimate"),
    "analyse": lambda samples: psts.analyse(samples, 16000),
    "voice_measure": lambda samples: measure(samples, 16000),
    "write_audio": lambda samples: write_audio("out.wav", [samples], 8000),
}


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
@pytest.mark.parametrize("case", INVALID_SAMPLES)
def test_entry_points_reject_invalid_samples(case, entry_point, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples, message = INVALID_SAMPLES[case]
    with pytest.raises(InputError, match=message):
        ENTRY_POINTS[entry_point](samples)


def test_require_samples_converts_to_contiguous_float32():
    samples = require_samples(np.array([2.0, 0.0, -2.0, 0.0])[::2])
    assert samples.dtype == np.float32 and samples.flags.c_contiguous
    assert samples.tolist() == [2.0, -2.0]
    assert require_samples([]).shape == (0,)


@pytest.mark.parametrize(("scale", "subtype"), [(2**15, "FLOAT"), (2**31, "DOUBLE")])
def test_quiet_part_of_unscaled_float_file_is_rejected(tmp_path, scale, subtype):
    path = tmp_path / "a.wav"
    soundfile.write(path, np.hstack([np.tile(NOISE, 10), NOISE * scale]), 8000, subtype)
    for source in (AudioSource(str(path), 0.0, 1.0), AudioSource(f"cat '{path}' |", 0.0, 1.0, is_pipe=True)):
        with pytest.raises(InputError, match=r"a\.wav.* has a peak of .*divide 16-bit"):
            read_audio(source)
    with open_audio(path) as audio, pytest.raises(InputError, match="divide 16-bit"):
        audio[:100]


def test_float_file_above_full_scale_is_read_unless_all_values_are_integers(tmp_path):
    path = tmp_path / "a.wav"
    loud = (20 * NOISE).astype(np.float32)
    soundfile.write(path, loud, 8000, "FLOAT")
    np.testing.assert_array_equal(read_audio(AudioSource(str(path), 0.5, 1.0))[0], loud[4000:])
    soundfile.write(path, np.rint(loud[:-1]), 8000, "FLOAT")
    with pytest.raises(InputError, match="divide 16-bit"):
        read_audio(path)


@pytest.mark.parametrize("name", ["...wav", ".wav", "..FLAC"])
def test_write_audio_accepts_names_with_leading_dots(tmp_path, name):
    write_audio(tmp_path / name, [NOISE], 8000)
    assert soundfile.info(tmp_path / name).format == name.strip(".").upper()
