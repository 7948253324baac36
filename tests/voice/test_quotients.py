import numpy as np
import pytest

from tests.support.voice_measurements import QUOTIENT_NAMES, estimate_synthetic_quotients


@pytest.mark.parametrize("pitch_hz", [110, 200, 300])
def test_estimated_quotients_track_true_quotients(pitch_hz):
    expected, estimated = estimate_synthetic_quotients(pitch_hz, sentence_count=10, seed=2)
    assert (np.abs(estimated - expected).mean(axis=0) < (0.08, 0.07, 0.5)).all()
    for name in ("oq", "sq"):
        column = QUOTIENT_NAMES.index(name)
        assert np.corrcoef(estimated[:, column], expected[:, column])[0, 1] > 0.75
