"""Training in PyTorch: the export to NumPy, seeding, and resumption from a checkpoint."""

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from bwe.errors import InputError
from bwe.nnet import training
from bwe.nnet.checkpoint import Checkpoint
from bwe.nnet.tdnn import Tdnn, TdnnTopology
from bwe.nnet.trainable_tdnn import TrainableTdnn

TOPOLOGY = TdnnTopology((1, 2))


def compute_delay_loss(network, generator):
    """The target is the input of the previous frame."""
    inputs = torch.tensor(generator.standard_normal((8, 16, 1), np.float32), device=training.select_device())
    return {"delay": (network.compute_outputs(inputs)[:, 1:] - inputs[:, :-1]).square().mean()}


def train_delay(step_count, seed=0, checkpoint=None, compute_losses=compute_delay_loss):
    schedule = training.TrainingSchedule(step_count, 0.02, 0.01, seed)
    return training.train_network(
        lambda: TrainableTdnn(TOPOLOGY, 1, 16, torch.zeros(1), 0.1), compute_losses, schedule, checkpoint
    )


def are_weights_equal(first, second):
    return all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("topology", [TOPOLOGY, TdnnTopology((1, 2), is_causal=True), TdnnTopology((2,), 2)])
@pytest.mark.parametrize("has_batch_norm", [False, True])
def test_exported_weights_give_the_outputs_of_pytorch(topology, has_batch_norm):
    torch.manual_seed(0)
    network = TrainableTdnn(topology, 3, 8, torch.ones(2), 0.1, has_batch_norm)
    inputs = 3 * torch.randn(4, 12, 3) + 1
    network.compute_outputs(inputs)  # changes the statistics of the batch normalisation
    outputs = Tdnn(network.export_weights(), topology).compute_outputs(inputs[0].numpy())
    np.testing.assert_allclose(outputs, network.compute_outputs(inputs)[0].detach(), atol=1e-5)


def test_network_learns_a_delay():
    inputs = np.random.default_rng(1).standard_normal((200, 1), np.float32)
    outputs = Tdnn(train_delay(120), TOPOLOGY).compute_outputs(inputs)
    assert np.mean((outputs[1:] - inputs[:-1]) ** 2) < 0.05


def test_seed_determines_the_weights():
    assert are_weights_equal(train_delay(5), train_delay(5))
    assert not are_weights_equal(train_delay(5), train_delay(5, seed=1))


@pytest.mark.parametrize(("change", "expected_step_count"), [("nothing", 4), ("key", 10), ("damage", 10)])
def test_interrupted_training_resumes_with_the_same_result(change, expected_step_count, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_INTERVAL_SECONDS", 0)
    checkpoint = Checkpoint(tmp_path / "checkpoint", "first")
    steps = []

    def count_steps(network, generator):
        steps.append(None)
        if len(steps) == 7:
            raise KeyboardInterrupt
        return compute_delay_loss(network, generator)

    with pytest.raises(KeyboardInterrupt):
        train_delay(10, checkpoint=checkpoint, compute_losses=count_steps)
    if change == "damage":
        checkpoint.path.write_bytes(checkpoint.path.read_bytes()[:1000])
    if change == "key":
        checkpoint = checkpoint._replace(key="second")
    assert are_weights_equal(train_delay(10, checkpoint=checkpoint, compute_losses=count_steps), train_delay(10))
    assert len(steps) - 7 == expected_step_count


def test_divergence_names_the_learning_rate():
    with pytest.raises(InputError, match="--learning-rate"):
        train_delay(3, compute_losses=lambda *arguments: {"nan": np.nan * compute_delay_loss(*arguments)["delay"]})
