"""A residual time-delay neural network in NumPy. Arrays are float32, with frames in rows.

The linear layer "in" projects each frame to the hidden size. Block N adds mixN(relu(tapsN(context))). The context is
three frames that are one dilation apart, zero beyond the ends: centred on the current frame, or ending at it in a
causal network. The linear layer "out" gives the outputs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

# LAYER -> matrix, (inputs, outputs), and LAYER_bias -> (outputs,). The keys are stored in model files.
type Weights = dict[str, np.ndarray]

TAP_COUNT = 3


@dataclass(frozen=True)
class TdnnTopology:
    """The temporal structure. The layers' sizes are those of the weights."""

    dilations: Sequence[int]  # of each block, in stacks
    # Consecutive frames that the network reads and writes as one row. It divides the cost of a frame.
    stacked_frames: int = 1
    is_causal: bool = False

    def get_padding(self, dilation: int) -> tuple[int, int]:
        """Return the number of zero rows before and after the input of a block."""
        return (2 * dilation, 0) if self.is_causal else (dilation, dilation)


class Tdnn:
    def __init__(self, weights: Mapping[str, np.ndarray], topology: TdnnTopology) -> None:
        """`weights` may be stored as float16."""
        self.topology = topology
        self._weights = {name: value.astype(np.float32) for name, value in weights.items()}

    def compute_outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Return (frames, output_size) for all the frames of an utterance, (frames, input_size), at least one."""
        stacked_frames = self.topology.stacked_frames
        padded = np.pad(inputs, ((0, -len(inputs) % stacked_frames), (0, 0)), "edge")
        outputs = self._run_layers(padded.reshape(len(padded) // stacked_frames, -1), None)
        return outputs.reshape(len(padded), -1)[: len(inputs)]

    def create_history(self) -> list[np.ndarray]:
        """Return the state of `continue_outputs` at the start of a stream: the past inputs of each block."""
        if not self.topology.is_causal or self.topology.stacked_frames != 1:
            raise ValueError(f"a stream needs a causal network without stacked frames, not {self.topology}")
        hidden_size = len(self._weights["in_bias"])
        return [np.zeros((2 * dilation, hidden_size), np.float32) for dilation in self.topology.dilations]

    def continue_outputs(self, inputs: np.ndarray, history: list[np.ndarray]) -> np.ndarray:
        """Return the outputs for the next frames of a stream, and update `history`.

        They are bit-identical for any division of the frames among calls.
        """
        return self._run_layers(inputs, history)

    def _run_layers(self, inputs: np.ndarray, history: list[np.ndarray] | None) -> np.ndarray:
        # The rounding of a matrix product depends on its row count, so a stream multiplies each row separately.
        multiply = np.matmul if history is None else np.vecmat

        def apply_layer(name: str, layer_inputs: np.ndarray) -> np.ndarray:
            layer_outputs = multiply(layer_inputs, self._weights[name])
            layer_outputs += self._weights[f"{name}_bias"]
            return layer_outputs

        row_count = len(inputs)
        hidden = apply_layer("in", inputs)
        for block_index, dilation in enumerate(self.topology.dilations):
            if history is None:
                padded = np.pad(hidden, (self.topology.get_padding(dilation), (0, 0)))
            else:
                padded = np.concatenate((history[block_index], hidden))
                history[block_index] = padded[row_count:]
            context = np.concatenate((padded[:row_count], padded[dilation:-dilation], padded[2 * dilation :]), axis=1)
            rectified = np.maximum(apply_layer(f"taps{block_index}", context), 0)
            hidden += apply_layer(f"mix{block_index}", rectified)
        return apply_layer("out", hidden)


def truncate_outputs(weights: Weights, topology: TdnnTopology, output_size: int) -> Weights:
    """Return `weights` with only the first `output_size` outputs of each frame, as when the rest served training."""
    columns = np.arange(len(weights["out_bias"])).reshape(topology.stacked_frames, -1)[:, :output_size].ravel()
    return weights | {name: weights[name].take(columns, axis=-1) for name in ("out", "out_bias")}
