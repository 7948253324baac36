"""The losses on the spectrum, in PyTorch. Tensors are (groups, segments, frames, ...): a group is from one example."""

import torch
from torch import Tensor

from bwe.extend.neural.carriers import compute_bandwidth_fractions

# Zwicker's exponent: loudness is proportional to this power of intensity.
LOUDNESS_EXPONENT = 0.23
# A frame whose high band has this mean density, relative to the speech level, counts as a fricative: -15 dB.
FRICATIVE_DENSITY = 0.03
# Densities relative to the speech level: the threshold of hearing, and the floors of two ratios.
AUDIBLE_DENSITY = 1e-7
EQUALISATION_FLOOR = 5e-5
ASYMMETRY_FLOOR = 2.5e-6
MAX_EQUALISATION = 100.0
# A difference within this fraction of the lesser loudness is inaudible.
MASKED_FRACTION = 0.25
MAX_ASYMMETRY_FACTOR = 12.0
ASYMMETRY_WEIGHT = 0.055
# The worst frames of each syllable dominate its disturbance.
SYLLABLE_FRAMES = 32
SYLLABLE_NORM_ORDER = 6


def compute_group_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Return the weighted mean over each group's frames, (groups, 1, 1, columns)."""
    return (values * weights).sum((1, 2), keepdim=True) / weights.sum((1, 2), keepdim=True).clamp(min=1)


def compute_spectral_loss(errors: Tensor, weights: Tensor, level_weight: float) -> Tensor:
    """Return the mean of each frame's RMS error. The square of each group's mean error counts with `level_weight`."""
    discounted_errors = weights * (errors - (1 - level_weight**0.5) * compute_group_mean(errors, weights))
    return (torch.linalg.vector_norm(discounted_errors, dim=-1) / weights.sum(-1).clamp(min=1).sqrt()).mean()


def compute_fricative_loss(levels: Tensor, target_levels: Tensor, weights: Tensor) -> Tensor:
    """Return the mean squared shortfall of the levels in the frames whose true high band is strong.

    The levels are log densities, relative to the speech level.
    """
    target_densities = (target_levels.exp() * weights) @ levels.new_tensor(compute_bandwidth_fractions())
    is_fricative = (target_densities > FRICATIVE_DENSITY).unsqueeze(-1)
    return (weights * is_fricative * (target_levels - levels).relu().square()).mean()


def compute_disturbance_loss(levels: Tensor, target_levels: Tensor, weights: Tensor) -> Tensor:
    """Return the audible disturbance, modelled on ITU-T P.862: added energy costs more than missing energy.

    The arguments are those of `compute_fricative_loss`. The target is first equalised to the estimate's mean spectrum.
    """
    densities, target_densities = levels.exp() + AUDIBLE_DENSITY, target_levels.exp() + AUDIBLE_DENSITY
    mean_densities, mean_targets = (
        compute_group_mean(values, weights) + EQUALISATION_FLOOR for values in (densities, target_densities)
    )
    equalisation = (mean_densities / mean_targets).clamp(1 / MAX_EQUALISATION, MAX_EQUALISATION)
    target_densities = target_densities * equalisation
    loudness, target_loudness = densities**LOUDNESS_EXPONENT, target_densities**LOUDNESS_EXPONENT
    masked_loudness = MASKED_FRACTION * torch.minimum(loudness, target_loudness)
    disturbances = weights * ((loudness - target_loudness).abs() - masked_loudness).relu()
    excess_ratios = (densities + ASYMMETRY_FLOOR) / (target_densities + ASYMMETRY_FLOOR)
    asymmetry_factors = (excess_ratios - 1).clamp(0, MAX_ASYMMETRY_FACTOR)
    frame_disturbances = torch.linalg.vector_norm(disturbances, dim=-1)
    frame_disturbances = frame_disturbances + ASYMMETRY_WEIGHT * (disturbances * asymmetry_factors).sum(-1)
    syllable_frames = frame_disturbances.unflatten(-1, (-1, SYLLABLE_FRAMES))
    syllable_disturbances = torch.linalg.vector_norm(syllable_frames, SYLLABLE_NORM_ORDER, dim=-1)
    return torch.linalg.vector_norm(syllable_disturbances, dim=(1, 2)).mean() / syllable_frames[0].numel() ** 0.5
