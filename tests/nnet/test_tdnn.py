"""The NumPy time-delay network, against a frame-by-frame reference."""

import numpy as np
import pytest

from bwe.nnet.tdnn import Tdnn, TdnnTopology, truncate_outputs

DILATIONS = (1, 3)


def create_weights(input_size, output_size, hidden_size=16):
    generator = np.random.default_rng(0)
    shapes = {"in": (input_size, hidden_size), "out": (hidden_size, output_size)}
    for index in range(len(DILATIONS)):
        shapes |= {f"taps{index}": (3 * hidden_size, hidden_size), f"mix{index}": (hidden_size, hidden_size)}
    shapes |= {f"{name}_bias": shape[1:] for name, shape in shapes.items()}
    return {name: generator.normal(0, 0.2, shape) for name, shape in shapes.items()}


def compute_reference_outputs(weights, inputs, tap_offsets):
    hidden = inputs @ weights["in"] + weights["in_bias"]
    for index, dilation in enumerate(DILATIONS):
        rows = dict(enumerate(hidden.copy()))
        for frame in rows:
            context = np.hstack([rows.get(frame + offset * dilation, 0 * rows[0]) for offset in tap_offsets])
            rectified = np.maximum(context @ weights[f"taps{index}"] + weights[f"taps{index}_bias"], 0)
            hidden[frame] += rectified @ weights[f"mix{index}"] + weights[f"mix{index}_bias"]
    return hidden @ weights["out"] + weights["out_bias"]


def draw_inputs(frame_count):
    return np.random.default_rng(1).standard_normal((frame_count, 3), np.float32)


@pytest.mark.parametrize("frame_count", [1, 2, 20])
@pytest.mark.parametrize(("is_causal", "tap_offsets"), [(False, (-1, 0, 1)), (True, (-2, -1, 0))])
def test_outputs_match_the_reference(is_causal, tap_offsets, frame_count):
    weights, inputs = create_weights(3, 2), draw_inputs(frame_count)
    outputs = Tdnn(weights, TdnnTopology(DILATIONS, is_causal=is_causal)).compute_outputs(inputs)
    np.testing.assert_allclose(outputs, compute_reference_outputs(weights, inputs, tap_offsets), atol=1e-5)


def test_stacking_repeats_the_last_frame_of_an_odd_count():
    weights, inputs = create_weights(6, 4), draw_inputs(7)
    expected = compute_reference_outputs(weights, inputs[[*range(7), 6]].reshape(4, 6), (-1, 0, 1)).reshape(8, 2)
    outputs = Tdnn(weights, TdnnTopology(DILATIONS, stacked_frames=2)).compute_outputs(inputs)
    np.testing.assert_allclose(outputs, expected[:7], atol=1e-5)


def test_truncation_keeps_the_first_outputs_of_each_stacked_frame():
    weights, topology = create_weights(6, 10), TdnnTopology(DILATIONS, stacked_frames=2)
    outputs = Tdnn(truncate_outputs(weights, topology, 2), topology).compute_outputs(draw_inputs(8))
    np.testing.assert_allclose(outputs, Tdnn(weights, topology).compute_outputs(draw_inputs(8))[:, :2], atol=1e-5)


def test_stream_is_bit_identical_for_any_division():
    network, inputs = Tdnn(create_weights(3, 2), TdnnTopology(DILATIONS, is_causal=True)), draw_inputs(40)
    expected = network.continue_outputs(inputs, network.create_history())
    np.testing.assert_allclose(expected, network.compute_outputs(inputs), atol=1e-5)
    history = network.create_history()
    outputs = [network.continue_outputs(chunk, history) for chunk in np.split(inputs, [1, 2, 4, 17])]
    np.testing.assert_array_equal(np.vstack(outputs), expected)


def test_network_that_sees_the_future_cannot_stream():
    with pytest.raises(ValueError, match="causal"):
        Tdnn(create_weights(3, 2), TdnnTopology(DILATIONS)).create_history()
