"""Training of the network extenders: batches of segments, and the sum of the losses."""

import logging
from collections.abc import Sequence

import numpy as np
import torch

from bwe.errors import check_input
from bwe.extend.neural.carriers import BAND_COUNT, get_band_mask
from bwe.extend.neural.examples import NO_PDF, TrainingExample, compute_sampling_probabilities
from bwe.extend.neural.losses import compute_disturbance_loss, compute_fricative_loss, compute_spectral_loss
from bwe.extend.neural.recogniser import FrozenRecogniser
from bwe.extend.neural.recogniser_loss import SCORED_FRAME_STEP, RecogniserLoss, compute_limited_amplitudes
from bwe.extend.options import NetworkOptions
from bwe.nnet.checkpoint import Checkpoint
from bwe.nnet.tdnn import TdnnTopology, Weights, truncate_outputs
from bwe.nnet.trainable_tdnn import TrainableTdnn
from bwe.nnet.training import TrainingSchedule, select_device, train_network

log = logging.getLogger(__name__)

# A group's segments are from one example, so its mean error estimates the error of the speaker's mean.
GROUPS_PER_BATCH = 8
SEGMENTS_PER_GROUP = 2
SEGMENT_FRAMES = 128
MIN_TRAINING_STEPS = 100
# The weight of the auxiliary phone classification, relative to that of the recogniser's loss.
PHONE_WEIGHT_RATIO = 0.08
NONSPEECH_WEIGHT = 0.5
# Keeps the exponentials finite. It is 87 dB above the reference level, beyond any speech.
MAX_OUTPUT = 20.0


class ExtenderTrainer:
    def __init__(
        self,
        examples: Sequence[TrainingExample],
        options: NetworkOptions,
        restores_low_band: bool,
        recogniser: FrozenRecogniser | None,
    ) -> None:
        self._examples = examples
        self._speech_examples = [example for example in examples if example.is_speech]
        self._options = options
        self._restores_low_band = restores_low_band
        self._probabilities = compute_sampling_probabilities(examples)
        self._device = select_device()
        self._recogniser_loss = None
        if recogniser:
            pdf_pair_counts = self._count_pdf_pairs(recogniser.model.transition_model.pdf_count)
            self._recogniser_loss = RecogniserLoss(recogniser, pdf_pair_counts, self._device)

    def train_weights(self, topology: TdnnTopology, checkpoint: Checkpoint | None) -> Weights:
        options = self._options
        speech = self._speech_examples
        mean_target = np.mean([example.frames["targets"].mean(axis=0, dtype=np.float32) for example in speech], axis=0)
        input_size = speech[0].frames["features"].shape[1]

        # The phone logits are an auxiliary task. They teach the network to tell phones apart sooner than the GMM does.
        phone_count = self._recogniser_loss.phone_count if self._recogniser_loss else 0
        output_bias = torch.tensor(np.pad(mean_target, (0, phone_count)))

        def create_network() -> TrainableTdnn:
            # A batch has few speakers and channels, so its statistics are too noisy for batch normalisation.
            return TrainableTdnn(
                topology, input_size, options.width, output_bias, options.dropout, has_batch_norm=False
            )

        batch_frames = GROUPS_PER_BATCH * SEGMENTS_PER_GROUP * SEGMENT_FRAMES
        step_count = round(options.epochs * sum(example.frame_count for example in speech) / batch_frames)
        schedule = TrainingSchedule(
            max(step_count, MIN_TRAINING_STEPS), options.learning_rate, options.weight_decay, options.seed
        )
        weights = train_network(create_network, self._compute_losses, schedule, checkpoint)
        return truncate_outputs(weights, topology, BAND_COUNT)

    def _count_pdf_pairs(self, pdf_count: int) -> np.ndarray:
        """Return the counts that `RecogniserLoss` takes, or raise InputError if no frame is aligned."""
        pdfs = np.concatenate([example.frames["pdfs"] for example in self._speech_examples])
        aligned_pdfs = pdfs[pdfs != NO_PDF]
        advice = "check that the text matches the audio, and --lang the recogniser"
        check_input(len(aligned_pdfs), f"no training utterance could be aligned; {advice}")
        if len(aligned_pdfs) < len(pdfs) / 2:
            log.warning("only %d of %d training frames are aligned; %s", len(aligned_pdfs), len(pdfs), advice)
        pairs = np.stack([pdfs[:-SCORED_FRAME_STEP], pdfs[SCORED_FRAME_STEP:]])
        counts = np.zeros((pdf_count, pdf_count))
        np.add.at(counts, tuple(pairs[:, (pairs != NO_PDF).all(axis=0)]), 1)
        return counts

    def _compute_losses(self, network: TrainableTdnn, generator: np.random.Generator) -> dict[str, torch.Tensor]:
        options = self._options
        indices = generator.choice(len(self._examples), GROUPS_PER_BATCH, p=self._probabilities)
        examples = [self._examples[index] for index in indices]
        frames = self._sample_frames(examples, generator)
        band_masks = [get_band_mask(example.is_telephone_band, self._restores_low_band) for example in examples]
        band_mask = self._convert_array(np.stack(band_masks))[:, None, None]
        is_speech = self._convert_array(np.array([example.is_speech for example in examples]))[:, None, None, None]

        features = frames["features"].flatten(0, 1)
        all_outputs = network.compute_outputs(features).unflatten(0, (GROUPS_PER_BATCH, SEGMENTS_PER_GROUP))
        outputs, phone_logits = all_outputs[..., :BAND_COUNT].clamp(max=MAX_OUTPUT), all_outputs[..., BAND_COUNT:]

        weights = band_mask * frames["is_nonsilent"].unsqueeze(-1)
        errors = outputs - frames["targets"]
        references = frames["reference_levels"].unsqueeze(-1)
        relative_references = references - frames["speech_levels"].unsqueeze(-1)
        speech_weights = weights * is_speech
        levels = (outputs + relative_references, frames["targets"] + relative_references)
        losses = {
            "spectral": compute_spectral_loss(errors, speech_weights, options.level_weight),
            "nonspeech": (weights * ~is_speech * NONSPEECH_WEIGHT * errors.relu().square()).mean(),
        }
        if options.fricative_weight:
            losses["fricative"] = options.fricative_weight * compute_fricative_loss(*levels, speech_weights)
        if options.disturbance_weight:
            losses["disturbance"] = options.disturbance_weight * compute_disturbance_loss(*levels, speech_weights)
        if self._recogniser_loss:
            amplitudes = compute_limited_amplitudes(outputs + references, frames["ceilings"].unsqueeze(-1), weights)
            sequence_loss = self._recogniser_loss.compute_sequence_loss(amplitudes, frames)
            losses["recogniser"] = options.get_recogniser_weight() * sequence_loss
            phone_loss = self._recogniser_loss.compute_phone_loss(phone_logits, frames["pdfs"])
            losses["phone"] = PHONE_WEIGHT_RATIO * options.get_recogniser_weight() * phone_loss
        return losses

    def _sample_frames(
        self, examples: Sequence[TrainingExample], generator: np.random.Generator
    ) -> dict[str, torch.Tensor]:
        """Return each array as (groups, segments, frames, ...). Segments wrap around the end of an example."""
        starts = generator.integers(
            [example.frame_count for example in examples], size=(SEGMENTS_PER_GROUP, len(examples))
        )
        frame_indices = starts.T[..., None] + np.arange(SEGMENT_FRAMES)
        frames = {}
        for name, template in self._speech_examples[0].frames.items():
            # The arrays that only speech has are filled with NO_PDF for `pdfs`, and otherwise with 0.
            values = np.full(frame_indices.shape + template.shape[1:], NO_PDF if name == "pdfs" else 0, template.dtype)
            for group_index, example in enumerate(examples):
                if name in example.frames:
                    values[group_index] = example.frames[name].take(frame_indices[group_index], axis=0, mode="wrap")
            frames[name] = self._convert_array(values)
        return frames

    def _convert_array(self, array: np.ndarray) -> torch.Tensor:
        tensor = torch.from_numpy(array).to(self._device)
        return tensor.float() if tensor.is_floating_point() else tensor
