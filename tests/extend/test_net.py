"""Training of the network extenders: the losses against the real front end and GMM, and the command."""

from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from bwe.asr.pipeline import FeaturePipeline
from bwe.audio.resampling import interpolate_narrowband
from bwe.extend import methods, options
from bwe.extend.neural import carriers, losses, recogniser_loss, training
from bwe.extend.neural.recogniser import FRAME_OFFSET, FrozenRecogniser
from bwe.extend.training import simulate_received_speech
from bwe.features.mfcc import mfcc
from bwe.features.options import MfccOptions
from bwe.jobs import Jobs
from bwe.nnet import training as network_training
from tests.asr.random_systems import compute_log_likelihoods, create_random_system
from tests.support.commands import write_files, write_noise, write_noise_data_dir

FRONT_END = MfccOptions(sample_frequency=16000).to_settings()
SMALL_OPTIONS = ("--width", 8, "--dilations", 1, "--speeds", "1,1.2", "--epochs", 1)


def create_recogniser(splice=(), front_end=FRONT_END):
    """A random GMM over 39 dimensions: deltas, or a projection of spliced frames."""
    lang, model, generator = create_random_system(0)
    projection = generator.normal(0, 0.1, (39, 13 * len(splice))) if splice else None
    shape = (len(model.gmm.weights), 39)
    gmm = replace(model.gmm, means=generator.normal(0, 0.5, shape), variances=generator.uniform(20, 30, shape))
    return FrozenRecogniser(
        replace(model, gmm=gmm, pipeline=FeaturePipeline(front_end, 13, False, splice, projection)), lang
    )


def create_loss(recogniser):
    return recogniser_loss.RecogniserLoss(
        recogniser, 100 * np.tri(recogniser.model.tree.pdf_count), torch.device("cpu")
    )


@pytest.fixture
def training_arguments(tmp_path, monkeypatch):
    """The options and the directories of a short training for a recogniser."""
    monkeypatch.setattr(training, "MIN_TRAINING_STEPS", 4)
    recogniser = create_recogniser()
    recogniser.model.save(tmp_path / "gmm/final.mdl")
    recogniser.lang.write_directory(tmp_path / "gmm")
    data = write_noise_data_dir(tmp_path / "data")
    write_files(data, text="a-1 A B\na-2 AB\nb-1 UNKNOWN B\n")
    return (*SMALL_OPTIONS, "--recogniser", tmp_path / "gmm", "--lang", tmp_path / "gmm", tmp_path / "model", data)


def test_spectral_loss_discounts_each_group_mean_and_ignores_silent_frames():
    errors = np.random.default_rng(0).normal(1, 1, (2, 1, 5, 3))
    is_nonsilent = np.array([True, False, True, True, True])
    counted_errors = errors[:, 0, is_nonsilent]
    mean_errors = counted_errors.mean(axis=1, keepdims=True)
    expected = np.sqrt(np.mean((counted_errors - 0.5 * mean_errors) ** 2, axis=2)).sum() / 10
    weights = torch.tensor(is_nonsilent)[:, None].expand(errors.shape)
    assert losses.compute_spectral_loss(torch.tensor(errors), weights, 0.25).item() == pytest.approx(expected)


def test_listening_losses_punish_excess_in_vowels_and_shortfall_in_fricatives():
    vowel, fricative = slice(0, 32), slice(32, 64)
    targets = torch.zeros(1, 1, 64, carriers.BAND_COUNT)
    targets[:, :, vowel] = -7

    def compute_loss(loss_function, frames, error):
        levels = targets.clone()
        levels[:, :, frames] += error
        return loss_function(levels, targets, torch.ones_like(targets)).item()

    excess, shortfall = (compute_loss(losses.compute_disturbance_loss, vowel, error) for error in (2, -2))
    assert excess > 2 * shortfall > 0
    assert compute_loss(losses.compute_fricative_loss, fricative, -2) == pytest.approx(2**2 / 2, rel=1e-4)
    assert compute_loss(losses.compute_fricative_loss, vowel, -2) == 0


def test_forward_algorithm_matches_the_sum_over_all_paths():
    loss = create_loss(create_recogniser())
    likelihoods = torch.tensor(np.random.default_rng(0).uniform(0, 1, (1, 3, len(loss.pdf_priors)))).float()
    operands = (loss.pdf_priors, loss.pdf_bigram, loss.pdf_bigram, *likelihoods[0])
    expected = torch.einsum("a,ab,bc,a,b,c->", *operands).log().item()
    assert loss.sum_paths(likelihoods).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("channel", ["decimate", "g711u"])
@pytest.mark.parametrize("splice", [(), (-3, 0, 2)])
def test_differentiable_path_predicts_the_observations_of_the_waveform(channel, splice):
    generator = np.random.default_rng(0)
    gains = np.exp(generator.normal(0, 1, 20)).repeat(800)
    upsampled = interpolate_narrowband(simulate_received_speech(gains * generator.normal(0, 0.01, 16000), channel))
    levels = generator.normal(-9, 2, (101, carriers.BAND_COUNT)).astype(np.float32)
    ceilings = np.full(101, -7.5, np.float32)
    mask = carriers.get_band_mask(channel != "decimate", restores_low_band=False)
    waveform = upsampled + carriers.synthesise_bands(carriers.compute_amplitudes(levels, ceilings, mask))

    recogniser = create_recogniser(splice)
    input_mel = np.log1p(recogniser.split_mel_energies(upsampled, 160, 101, channel != "decimate"))
    loss = create_loss(recogniser)
    amplitudes = recogniser_loss.compute_limited_amplitudes(*map(torch.tensor, (levels, ceilings[:, None], mask)))
    predicted = loss.compute_observations(loss.compute_log_mel(amplitudes, torch.tensor(input_mel))).numpy()[1:-1]

    def compute_observations(samples):
        (observations,) = recogniser.model.pipeline.transform_cepstra([mfcc(samples, 16000)], np.zeros((2, 14)))
        return observations[4 - FRAME_OFFSET :: recogniser_loss.SCORED_FRAME_STEP][1 : len(predicted) + 1]

    expected = compute_observations(waveform)
    assert np.std(predicted - expected) < 0.15 * np.std(compute_observations(upsampled) - expected)


def test_log_likelihoods_match_scipy():
    recogniser = create_recogniser()
    observations = np.random.default_rng(0).normal(0, 5, (6, 39))
    actual = create_loss(recogniser).compute_log_likelihoods(torch.tensor(observations).float()).numpy()
    differences = actual - compute_log_likelihoods(recogniser.model.gmm, observations)
    np.testing.assert_allclose(differences - differences[:, :1], 0, atol=1e-4)


def test_gradient_of_the_log_posteriors_matches_finite_differences():
    loss = create_loss(create_recogniser())
    observations, direction = torch.tensor(np.random.default_rng(0).normal(0, 5, (2, 6, 39))).float()

    def compute_log_posterior(step_size):
        return loss.compute_log_likelihoods(observations + step_size * direction).log_softmax(1)[:, 0].sum()

    step_size = torch.zeros((), requires_grad=True)
    compute_log_posterior(step_size).backward()
    expected = (compute_log_posterior(0.01) - compute_log_posterior(-0.01)) / 0.02
    assert step_size.grad.item() == pytest.approx(expected.item(), rel=0.01)


def test_weights_are_independent_of_job_count(monkeypatch):
    monkeypatch.setattr(training, "MIN_TRAINING_STEPS", 4)
    speech = list(np.random.default_rng(0).normal(0, 0.1, (4, 8000)))
    small_options = options.NetOptions(width=8, dilations=(1,))
    serial, parallel = (methods.train("net", speech, "decimate", small_options, Jobs(count)) for count in (1, 2))
    assert all(np.array_equal(serial.arrays[name], parallel.arrays[name]) for name in serial.arrays)


@pytest.mark.parametrize("method", ["net_asr", "net_live"])
def test_command_resumes_and_its_model_serves_every_channel(
    method, training_arguments, tmp_path, monkeypatch, run_command
):
    def fail_after_saving(*arguments):
        save_checkpoint(*arguments)
        raise OSError("interrupted")

    save_checkpoint = network_training._save_checkpoint
    with monkeypatch.context() as patches:
        patches.setattr(network_training, "CHECKPOINT_INTERVAL_SECONDS", 0)
        patches.setattr(network_training, "_save_checkpoint", fail_after_saving)
        run_command("train-extender", "--method", method, *training_arguments, status=1)
    assert "resuming the training after step 1" in run_command(
        "train-extender", "--method", method, *training_arguments
    )
    assert not (tmp_path / "model/.checkpoint").exists()
    assert "recogniser" in (tmp_path / "model/log/extender.log").read_text().splitlines()[-1]
    for channel in ("decimate", "amr"):
        assert methods.load(method, tmp_path / "model", channel).extend(np.arange(80) / 100).shape == (160,)


def test_unsupported_front_end_is_named(training_arguments, tmp_path, run_command):
    create_recogniser(front_end=FRONT_END | {"sample_frequency": 8000}).model.save(tmp_path / "gmm/final.mdl")
    assert "sample_frequency=8000" in run_command(
        "train-extender", "--method", "net_asr", *training_arguments, status=1
    )


def test_wrong_training_arguments_name_the_remedy(training_arguments, tmp_path, run_command):
    def get_error(*arguments):
        return run_command("train-extender", *arguments, status=1)

    assert "omit --recogniser" in get_error(*training_arguments)
    assert "--recogniser MODEL_DIR" in get_error("--method", "net_asr", *training_arguments[-2:])
    audio_directory = write_noise(tmp_path / "audio/a.wav").parent
    assert "not a data directory" in get_error("--method", "net_asr", *training_arguments, audio_directory)
    write_files(tmp_path / "data", text="".join(f"{name}{' A B' * 40}\n" for name in ("a-1", "a-2", "b-1")))
    assert "could be aligned" in get_error("--method", "net_asr", *training_arguments)
