"""The garbage phone, which matches any sound: its likelihood is the mean likelihood of all the model's pdfs."""

from dataclasses import replace

import numpy as np

from bwe.asr.hmm.transitions import TransitionModel
from bwe.asr.hmm.tree import LEAF, Tree
from bwe.asr.search.scorer import KernelInputs, Scorer, fill_block
from bwe.asr.search.specialization import score_block, specialize_kernel
from bwe.runtime.simd import LANES, create_aligned_zeros, store_vector

GARBAGE_PHONE = "spn"
# With one state, an alignment would not show where one instance of the phone ends and the next starts.
STATE_COUNT = 2
SELF_LOOP_PROBABILITY = 0.9
# Lower log likelihood ratios add nothing to a float32 sum, and their exponentials are slow.
MIN_LOG_RATIO = -50.0


def add_garbage_phone(transition_model: TransitionModel) -> TransitionModel:
    """Append a silence phone with a new last pdf. As a context, it equals the optional silence."""
    phones = transition_model.phones
    tree = transition_model.tree
    extended_phones = replace(
        phones,
        names=[*phones.names, GARBAGE_PHONE],
        num_states=[*phones.num_states, STATE_COUNT],
        silence_phones=[*phones.silence_phones, len(phones.names)],
    )
    extended_tree = Tree(
        unit_roots=np.append(tree.unit_roots, np.full(STATE_COUNT, len(tree.nodes), tree.unit_roots.dtype)),
        nodes=np.vstack([tree.nodes, np.array([LEAF, transition_model.pdf_count, 0, 0], tree.nodes.dtype)]),
        questions=np.column_stack([tree.questions, tree.questions[:, phones.optional_silence]]),
    )
    self_loop_probabilities = np.append(transition_model.self_loop_probabilities, SELF_LOOP_PROBABILITY)
    return TransitionModel(extended_phones, extended_tree, self_loop_probabilities)


def compute_likelihood_ratios(scorer: Scorer) -> np.ndarray:
    """Return (frames, pdfs) log likelihoods, minus the log of each frame's mean likelihood."""
    ratios = specialize_kernel(scorer.block_kernel, _score_all_pdfs)(scorer.kernel_inputs, scorer.pdf_count)
    ratios -= ratios.max(1, keepdims=True)
    likelihoods = np.maximum(ratios, MIN_LOG_RATIO)
    ratios -= np.log(np.exp(likelihoods, out=likelihoods).mean(1, keepdims=True))
    return ratios


def _score_all_pdfs(inputs: KernelInputs, pdf_count: int) -> np.ndarray:
    """Return the (frames, pdfs) log likelihoods. This is a kernel template."""
    block = create_aligned_zeros(inputs.block_rows, LANES)
    scratch = create_aligned_zeros(inputs.scratch_rows, LANES)
    block_scores = create_aligned_zeros(pdf_count, LANES)
    log_likelihoods = np.empty((len(inputs.frames), pdf_count), np.float32)
    for first_frame in range(0, len(inputs.frames), LANES):
        fill_block(block, inputs.frames, first_frame, inputs.frames.shape[1])
        for pdf in range(pdf_count):
            store_vector(block_scores, pdf, 0, score_block(inputs.parameters, np.uint32(pdf), block, scratch))
        for lane in range(min(LANES, len(inputs.frames) - first_frame)):
            for pdf in range(pdf_count):
                log_likelihoods[first_frame + lane, pdf] = block_scores[pdf, lane]
    return log_likelihoods
