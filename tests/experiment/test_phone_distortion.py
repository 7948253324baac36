import numpy as np
import pytest
import soundfile

from bwe.data.datadir import AudioSource
from bwe.experiment.analysis.phone_distortion import PhoneAlignments, measure_phone_distortions
from bwe.jobs import Jobs


@pytest.mark.parametrize("hop_seconds", [0.01, 0.02])
def test_distortion_is_attributed_to_the_phone_whose_frames_differ(tmp_path, hop_seconds):
    """The three seconds are IY, unchanged; S, 20 dB down; and digital silence according to the alignment."""
    samples = np.random.default_rng(0).normal(0, 0.05, 48000)
    soundfile.write(tmp_path / "reference.wav", samples, 16000, "FLOAT")
    soundfile.write(tmp_path / "test.wav", samples * np.repeat([1, 0.1, 3], 16000), 16000, "FLOAT")
    symbol_indices = dict.fromkeys("abcdef", np.repeat([1, 0, -1], round(1 / hop_seconds)))
    distortions = measure_phone_distortions(
        dict.fromkeys("abcdef", AudioSource(str(tmp_path / "reference.wav"))),
        dict.fromkeys("abcd", AudioSource(str(tmp_path / "test.wav"))),
        PhoneAlignments(["S", "IY", "K"], symbol_indices, hop_seconds),
        max_utterance_count=3,
        jobs=Jobs(1),
        set_name="test",
    )
    assert distortions.utterance_count == 2  # the sample is a, c and e
    assert distortions.frame_counts == pytest.approx({"S": 200, "IY": 200}, abs=2)
    means_db = {symbol: distortions.lsd_sums_db[symbol] / count for symbol, count in distortions.frame_counts.items()}
    assert means_db == pytest.approx({"S": 20, "IY": 0}, abs=0.3)
