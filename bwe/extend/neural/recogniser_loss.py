"""The frozen recogniser's loss, differentiated through its front end. Tensors are shaped as in `losses`."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bwe.extend.neural.carriers import NOISE_BANDS, compute_bandwidth_fractions
from bwe.extend.neural.losses import compute_group_mean
from bwe.extend.neural.recogniser import FRAME_OFFSET, FrozenRecogniser
from bwe.features.mfcc import build_dct_matrix

# Every Nth frame is scored, since the GMM costs more than the network.
SCORED_FRAME_STEP = 5
# The acoustic scale of a scored frame.
LIKELIHOOD_SCALE = 0.28
# The weight, in frames, of the unigram in each row of the bigram.
BIGRAM_SMOOTHING_COUNT = 100.0
# The log likelihoods of a frame's Gaussians are shifted to end at this value, and floored at its negative, to stay
# within the range of float32.
MAX_LOG_LIKELIHOOD = 70.0


def compute_limited_amplitudes(levels: Tensor, ceilings: Tensor, band_masks: Tensor) -> Tensor:
    """The differentiable form of `carriers.compute_amplitudes`. `ceilings` has one column."""
    fractions = levels.new_tensor(compute_bandwidth_fractions())
    excess_ratios = (((levels - ceilings).exp() * band_masks) @ fractions).clamp(min=1).unsqueeze(-1)
    attenuations = torch.ones_like(levels)
    attenuations[..., NOISE_BANDS] = excess_ratios.rsqrt()
    return (levels / 2).exp() * band_masks * attenuations


class RecogniserLoss:
    """The negated log posterior of the forced alignment, as a function of the carriers' amplitudes.

    The posterior is over sequences of pdfs, under the GMM and a pdf bigram, as in maximum mutual information training.
    """

    def __init__(self, recogniser: FrozenRecogniser, pdf_pair_counts: np.ndarray, device: torch.device) -> None:
        """`pdf_pair_counts`, (pdfs, pdfs), counts the aligned pdfs of frames that are SCORED_FRAME_STEP apart."""

        def convert_array(array: np.ndarray) -> Tensor:
            return torch.tensor(array, dtype=torch.float32, device=device)

        self._window_weights = convert_array(recogniser.compute_window_weights())
        self._window_padding = (FRAME_OFFSET, len(self._window_weights) - 1 - FRAME_OFFSET)
        self._carrier_responses = convert_array(recogniser.measure_carrier_responses())
        self._dct_matrix = convert_array(build_dct_matrix(recogniser.mfcc_options))
        self._context_weights = convert_array(recogniser.measure_context_weights())

        # Each Gaussian's log likelihood is linear in [x, x², 1].
        gmm = recogniser.model.gmm
        constants = np.log(gmm.weights) - 0.5 * (gmm.means**2 / gmm.variances + np.log(gmm.variances)).sum(axis=1)
        self._gaussians = convert_array(np.column_stack([gmm.means / gmm.variances, -0.5 / gmm.variances, constants]))
        self._gaussian_to_pdf = torch.tensor(gmm.gaussian_to_pdf, device=device)
        pdf_phones = recogniser.find_pdf_phones()
        self._pdf_phones = torch.tensor(pdf_phones, device=device)
        self.phone_count = int(pdf_phones.max()) + 1
        is_ignored = (pdf_phones[:, None] == pdf_phones) & ~np.eye(len(pdf_phones), dtype=bool)
        # Row p has the pdfs that count in a frame of pdf p. Another pdf of the same phone causes no word error.
        self._is_counted = convert_array(~is_ignored)
        priors = pdf_pair_counts.sum(axis=0) + 1.0
        priors /= priors.sum()
        smoothed_counts = pdf_pair_counts + BIGRAM_SMOOTHING_COUNT * priors
        self.pdf_priors = convert_array(priors)
        self.pdf_bigram = convert_array(smoothed_counts / smoothed_counts.sum(axis=1, keepdims=True))

    def compute_log_mel(self, amplitudes: Tensor, input_mel: Tensor) -> Tensor:
        """Return the log filter-bank outputs that the recogniser's front end would compute from the waveform."""
        padded = functional.pad(amplitudes, (0, 0, *self._window_padding))
        taps = padded.unfold(-2, len(self._window_weights), 1)
        frame_amplitudes = ((taps @ self._window_weights * taps).sum(-1) + 1e-30).sqrt()
        passband, stopband = input_mel.expm1().unbind(-2)
        return (passband + ((frame_amplitudes @ self._carrier_responses).square() + stopband.square() + 1).sqrt()).log()

    def compute_observations(self, normalised_log_mel: Tensor) -> Tensor:
        """Return the GMM's observations for the scored frames, (..., scored frames, dimension)."""
        cepstra = normalised_log_mel @ self._dct_matrix
        windows = cepstra.unfold(-2, len(self._context_weights), SCORED_FRAME_STEP)
        return torch.einsum("...ct,tcd->...d", windows, self._context_weights)

    def compute_log_likelihoods(self, observations: Tensor) -> Tensor:
        """Return (frames, pdfs), up to a constant for each frame."""
        terms = torch.cat([observations, observations.square(), torch.ones_like(observations[:, :1])], dim=1)
        scores = self._gaussians @ terms.T
        with torch.no_grad():
            # In place, and hidden from autograd: the shift cancels in the softmax, and floored terms are negligible.
            scores.sub_(scores.amax(0) - MAX_LOG_LIKELIHOOD).clamp_(min=-MAX_LOG_LIKELIHOOD)
        likelihoods = scores.new_zeros(len(self.pdf_priors), len(terms))
        return likelihoods.index_add(0, self._gaussian_to_pdf, scores.exp_()).log().T

    def compute_sequence_loss(self, amplitudes: Tensor, frames: dict[str, Tensor]) -> Tensor:
        """Return the loss of a scored frame, up to a constant. `frames` has the arrays of a TrainingExample."""
        log_mel = self.compute_log_mel(amplitudes, frames["input_mel"])
        # The speaker's mean is that of the original, plus the group's mean difference from it.
        speaker_means = compute_group_mean(log_mel - frames["wideband_mel"], frames["is_nonsilent"].unsqueeze(-1))
        observations = self.compute_observations(log_mel - speaker_means)
        context_radius = len(self._context_weights) // 2
        pdfs = frames["pdfs"][..., context_radius:-context_radius:SCORED_FRAME_STEP].long()
        pdfs = pdfs.flatten(0, 1)
        is_aligned = pdfs >= 0
        log_likelihoods = self.compute_log_likelihoods(observations.flatten(0, 2)).unflatten(0, pdfs.shape)
        aligned_log_likelihoods = log_likelihoods.gather(-1, pdfs.clamp(min=0).unsqueeze(-1))
        log_ratios = LIKELIHOOD_SCALE * (log_likelihoods - aligned_log_likelihoods) * is_aligned.unsqueeze(-1)
        ratios = log_ratios.exp() * torch.where(is_aligned.unsqueeze(-1), self._is_counted[pdfs], 1)
        return self.sum_paths(ratios) / is_aligned.sum().clamp(min=1)

    def sum_paths(self, likelihoods: Tensor) -> Tensor:
        """The forward algorithm over the pdf bigram. Returns the total log likelihood of (segments, frames, pdfs)."""
        log_totals = []
        predictions = self.pdf_priors
        for frame_likelihoods in likelihoods.unbind(1):
            joint = predictions * frame_likelihoods
            totals = joint.sum(-1, keepdim=True)
            log_totals.append(totals.log())
            predictions = joint / totals @ self.pdf_bigram
        return torch.cat(log_totals).sum()

    def compute_phone_loss(self, phone_logits: Tensor, pdfs: Tensor) -> Tensor:
        """Return the cross-entropy of the network's own phone classification, (..., phone_count), on every frame."""
        is_aligned = pdfs >= 0
        phones = self._pdf_phones[pdfs[is_aligned].long()]
        return functional.cross_entropy(phone_logits[is_aligned], phones, reduction="sum") / max(len(phones), 1)
