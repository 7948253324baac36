"""`train_extender` and `extend_audio` from Python, with an extender that is one class and one entry of METHODS."""

import numpy as np
import pytest

from bwe.audio.files import read_audio
from bwe.errors import InputError
from bwe.extend import methods, steps
from bwe.extend.envelope.base import EnvelopeExtender
from bwe.extend.options import METHODS, EnvelopeOptions, HmmOptions, Method
from tests.support.commands import write_noise


class MeanEnvelope(EnvelopeExtender):
    def train_arrays(self, utterances, jobs):
        envelopes = [example.envelope for example in self.generate_examples(utterances, jobs)]
        return {"mean": np.vstack(envelopes).mean(axis=0)}

    def predict_envelope(self, low_bands):
        return np.tile(self.arrays["mean"], (len(low_bands), 1))


def test_new_extender_is_trained_saved_and_run_by_the_steps(tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS, "mean", Method(EnvelopeOptions, f"{__name__}:MeanEnvelope", "mean"))
    monkeypatch.setattr(steps, "TRAINABLE_METHODS", ["mean"])
    write_noise(tmp_path / "speech/a.wav")
    write_noise(tmp_path / "in/a.wav", 0.5, 8000)
    model = str(tmp_path / "model")
    for expected_is_cached in (False, True):
        training = steps.train_extender(model, str(tmp_path / "speech"), method="mean", channel="telephone")
        extension = steps.extend_audio(str(tmp_path / "in"), str(tmp_path / "out"), method="mean", model=model)
        assert training.is_cached == extension.is_cached == expected_is_cached

    extender = methods.load("mean", model)
    assert extender.channel == "telephone"
    expected = extender.extend(read_audio(tmp_path / "in/a.wav")[0])
    np.testing.assert_allclose(read_audio(tmp_path / "out/a.wav")[0], expected, atol=2**-15)


def test_overrides_change_the_output_and_the_cache_key(tmp_path):
    samples, _ = read_audio(write_noise(tmp_path / "in/a.wav", 0.5, 8000))
    levels = []
    for level_db in (-6.0, -12.0):
        steps.extend_audio(tmp_path / "in", tmp_path / "out", method="fold", overrides={"level": level_db})
        high_band = read_audio(tmp_path / "out/a.wav")[0] - methods.extend(samples, "nbi")
        levels.append(high_band.std())
    assert levels[1] / levels[0] == pytest.approx(0.5, abs=0.03)


def test_training_rejects_the_options_of_another_method(tmp_path):
    with pytest.raises(InputError, match="net takes NetOptions, not HmmOptions"):
        steps.train_extender(tmp_path / "model", tmp_path, options=HmmOptions())
