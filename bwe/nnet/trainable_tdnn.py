"""The network of `bwe.nnet.tdnn` in PyTorch, with dropout and optional batch normalisation."""

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_linear_bn_eval

from bwe.nnet.tdnn import TAP_COUNT, TdnnTopology, Weights

# Scales of PyTorch's initial weights. They make the initial network nearly linear, and its outputs near their bias.
MIX_INITIAL_GAIN = 0.5
OUTPUT_INITIAL_GAIN = 0.2


class TrainableTdnn(nn.Module):
    def __init__(
        self,
        topology: TdnnTopology,
        input_size: int,
        hidden_size: int,
        output_bias: torch.Tensor,
        dropout: float,
        has_batch_norm: bool = True,
    ) -> None:
        """`output_bias`, (output_size,), is the initial output of each frame."""
        super().__init__()
        self.topology = topology
        self.dropout = dropout
        self.input_layer = nn.Linear(topology.stacked_frames * input_size, hidden_size)
        self.taps_layers = nn.ModuleList(
            nn.Linear(TAP_COUNT * hidden_size, hidden_size, bias=not has_batch_norm) for _ in topology.dilations
        )
        self.normalisations = nn.ModuleList(
            nn.BatchNorm1d(hidden_size) if has_batch_norm else nn.Identity() for _ in topology.dilations
        )
        self.mix_layers = nn.ModuleList(nn.Linear(hidden_size, hidden_size) for _ in topology.dilations)
        self.output_layer = nn.Linear(hidden_size, topology.stacked_frames * len(output_bias))
        with torch.no_grad():
            for parameter in self.mix_layers.parameters():
                parameter *= MIX_INITIAL_GAIN
            self.output_layer.weight *= OUTPUT_INITIAL_GAIN
            self.output_layer.bias[:] = output_bias.repeat(topology.stacked_frames)

    def compute_outputs(self, inputs: torch.Tensor) -> torch.Tensor:
        """Map (segments, frames, input_size) to (segments, frames, output_size). `stacked_frames` divides frames."""
        segment_count, frame_count, _ = inputs.shape
        row_count = frame_count // self.topology.stacked_frames
        hidden = self.input_layer(inputs.reshape(segment_count, row_count, -1))
        blocks = zip(self.topology.dilations, self.taps_layers, self.normalisations, self.mix_layers, strict=True)
        for dilation, taps_layer, normalisation, mix_layer in blocks:
            padded = nn.functional.pad(hidden, (0, 0, *self.topology.get_padding(dilation)))
            context = torch.cat([padded.narrow(1, tap * dilation, row_count) for tap in range(TAP_COUNT)], dim=2)
            rectified = normalisation(taps_layer(context.flatten(0, 1))).relu()
            hidden = hidden + mix_layer(nn.functional.dropout(rectified, self.dropout, self.training)).view_as(hidden)
        return self.output_layer(hidden).view(segment_count, frame_count, -1)

    def export_weights(self) -> Weights:
        """Switch to evaluation mode, and return the weights for `Tdnn`, with the normalisations folded in."""
        self.eval()
        layers: dict[str, nn.Module] = {"in": self.input_layer, "out": self.output_layer}
        for block_index, (taps_layer, normalisation) in enumerate(zip(self.taps_layers, self.normalisations)):
            has_batch_norm = isinstance(normalisation, nn.BatchNorm1d)
            layers[f"taps{block_index}"] = (
                fuse_linear_bn_eval(taps_layer, normalisation) if has_batch_norm else taps_layer
            )
            layers[f"mix{block_index}"] = self.mix_layers[block_index]
        weights = {}
        for name, layer in layers.items():
            weights[name] = layer.get_parameter("weight").numpy(force=True).T.copy()
            weights[f"{name}_bias"] = layer.get_parameter("bias").numpy(force=True).copy()
        return weights
