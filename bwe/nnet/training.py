"""Training of a TDNN by AdamW, for any loss. It is seeded, and resumes from a checkpoint with the same result."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch

from bwe.errors import check_input
from bwe.jobs import show_progress
from bwe.nnet.checkpoint import Checkpoint
from bwe.nnet.tdnn import Weights
from bwe.nnet.trainable_tdnn import TrainableTdnn
from bwe.runtime.staging import write_atomically

log = logging.getLogger(__name__)

ADAM_BETAS = (0.9, 0.99)
WARMUP_FRACTION = 0.05
MAX_GRADIENT_NORM = 5.0
LOSS_LOG_COUNT = 10
CHECKPOINT_INTERVAL_SECONDS = 20.0

# Draws a batch with the generator, runs the network on it, and returns named scalars whose sum is the loss.
type LossFunction = Callable[[TrainableTdnn, np.random.Generator], dict[str, torch.Tensor]]


@dataclass(frozen=True)
class TrainingSchedule:
    """The learning rate warms up linearly, and then decays linearly to zero."""

    step_count: int
    peak_learning_rate: float
    weight_decay: float
    seed: int

    def compute_learning_rate(self, step_index: int) -> float:
        warmup = (step_index + 1) / (WARMUP_FRACTION * self.step_count)
        return self.peak_learning_rate * min(warmup, 1 - step_index / self.step_count)


def select_device() -> torch.device:
    """Return the device of `train_network`: a CUDA GPU if there is one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def train_network(
    create_network: Callable[[], TrainableTdnn],
    compute_losses: LossFunction,
    schedule: TrainingSchedule,
    checkpoint: Checkpoint | None = None,
) -> Weights:
    """Return the trained weights. The caller removes the checkpoint's file once it has stored them."""
    with _isolate_torch_state():
        torch.manual_seed(schedule.seed)
        network = create_network().to(select_device())
        optimizer = _create_optimizer(network, schedule.weight_decay)
        first_step_index = _restore_checkpoint(checkpoint, network, optimizer) if checkpoint else 0
        checkpoint_time = time.monotonic()
        recent_losses = []
        for step_index in show_progress(range(first_step_index, schedule.step_count), "Training"):
            # Each step has its seed, so a checkpoint needs no generator state.
            generator = np.random.default_rng([schedule.seed, step_index])
            torch.manual_seed(generator.integers(2**63))
            losses = compute_losses(network, generator)
            _update_weights(network, optimizer, losses, schedule.compute_learning_rate(step_index))

            recent_losses.append([loss.item() for loss in losses.values()])
            if len(recent_losses) >= schedule.step_count / LOSS_LOG_COUNT:
                means = ", ".join(f"{name} {mean:.4f}" for name, mean in zip(losses, np.mean(recent_losses, axis=0)))
                log.debug("step %d of %d: %s", step_index + 1, schedule.step_count, means)
                recent_losses.clear()
            if checkpoint and time.monotonic() - checkpoint_time >= CHECKPOINT_INTERVAL_SECONDS:
                _save_checkpoint(checkpoint, network, optimizer, step_index + 1)
                checkpoint_time = time.monotonic()
        return network.export_weights()


@contextmanager
def _isolate_torch_state() -> Iterator[None]:
    """Use one thread, since rounding depends on the thread count. Restore that count and the generators afterwards."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            yield
    finally:
        torch.set_num_threads(thread_count)


def _create_optimizer(network: TrainableTdnn, weight_decay: float) -> torch.optim.Optimizer:
    matrices = [parameter for parameter in network.parameters() if parameter.ndim == 2]
    vectors = [parameter for parameter in network.parameters() if parameter.ndim == 1]
    groups = [{"params": matrices, "weight_decay": weight_decay}, {"params": vectors, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, betas=ADAM_BETAS, fused=True)


def _update_weights(
    network: TrainableTdnn, optimizer: torch.optim.Optimizer, losses: dict[str, torch.Tensor], learning_rate: float
) -> None:
    optimizer.zero_grad()
    torch.stack(list(losses.values())).sum().backward()
    gradient_norm = torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
    check_input(gradient_norm.isfinite(), "training diverged: the gradient is not finite; lower --learning-rate")
    for group in optimizer.param_groups:
        group["lr"] = learning_rate
    optimizer.step()


def _save_checkpoint(
    checkpoint: Checkpoint, network: TrainableTdnn, optimizer: torch.optim.Optimizer, step_count: int
) -> None:
    state = {
        "key": checkpoint.key,
        "step_count": step_count,
        "network": network.state_dict(),
        "optimizer": optimizer.state_dict(),
    }
    with write_atomically(checkpoint.path) as staged_path, staged_path.open("wb") as file:
        torch.save(state, file)


def _restore_checkpoint(checkpoint: Checkpoint, network: TrainableTdnn, optimizer: torch.optim.Optimizer) -> int:
    """Return the number of completed steps: 0 unless the file is readable and has the checkpoint's key."""
    try:
        state = torch.load(checkpoint.path, select_device(), weights_only=True)
        if state["key"] != checkpoint.key:
            return 0
    except Exception:  # PyTorch raises many types for a missing or damaged file
        return 0
    network.load_state_dict(state["network"])
    optimizer.load_state_dict(state["optimizer"])
    log.info("resuming the training after step %d", state["step_count"])
    return state["step_count"]
