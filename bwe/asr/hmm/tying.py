"""Tree-based state tying by greedy likelihood splits (Young, Odell and Woodland).

`contexts` has one (left phone, phone, right phone, unit) row for each context in the training data.
`statistics`, shape (contexts, 1 + 2 * dimension), holds the frame count, sums and sums of squares of each.
`variance_floor` has shape (dimension,).
"""

import heapq

import numpy as np

from bwe.asr.hmm.topology import PhoneSet
from bwe.asr.hmm.tree import LEAF, Tree

MIN_LEAF_FRAMES = 20
CONTEXT_WIDTH = 3


def compute_cluster_log_likelihood(statistics: np.ndarray, variance_floor: np.ndarray) -> np.ndarray:
    """Return each row's log likelihood under its maximum-likelihood Gaussian, without terms that splits preserve."""
    frame_counts = statistics[..., :1]
    sums, square_sums = np.split(statistics[..., 1:], 2, axis=-1)
    inverse_counts = 1 / np.maximum(frame_counts, 1e-10)
    variances = np.maximum(square_sums * inverse_counts - (sums * inverse_counts) ** 2, variance_floor)
    return -0.5 * frame_counts[..., 0] * np.log(variances).sum(-1)


def generate_questions(
    phones: PhoneSet, contexts: np.ndarray, statistics: np.ndarray, variance_floor: np.ndarray
) -> np.ndarray:
    """Cluster the phones bottom-up by their middle states. Returns each cluster as a mask: (questions, phones)."""
    clusters = [phones.create_phone_mask(phone_ids) for phone_ids in phones.root_sets]
    central_phones = contexts[:, 1]
    is_middle_state = phones.unit_state[contexts[:, 3]] == np.array(phones.num_states)[central_phones] // 2
    cluster_statistics = (np.array(clusters)[:, central_phones] & is_middle_state) @ statistics
    questions = [*clusters, *map(phones.create_phone_mask, phones.extra_questions)]
    while len(clusters) > 2:
        separate = compute_cluster_log_likelihood(cluster_statistics, variance_floor)
        merged = compute_cluster_log_likelihood(cluster_statistics[:, None] + cluster_statistics, variance_floor)
        merge_losses = np.add.outer(separate, separate) - merged
        np.fill_diagonal(merge_losses, np.inf)
        target, source = sorted(divmod(int(merge_losses.argmin()), len(clusters)))
        clusters[target] = clusters[target] | clusters.pop(source)
        cluster_statistics[target] += cluster_statistics[source]
        cluster_statistics = np.delete(cluster_statistics, source, 0)
        questions.append(clusters[target])
    return np.array(questions)


def build_tree(
    phones: PhoneSet, contexts: np.ndarray, statistics: np.ndarray, leaf_count: int, variance_floor: np.ndarray
) -> Tree:
    """Apply the split with the largest likelihood gain until there are `leaf_count` leaves. Silence is not split."""
    questions = generate_questions(phones, contexts, statistics, variance_floor)
    nodes = Tree.create_monophone(phones).nodes.tolist()
    # (negated gain, node, context position, question, the node's rows of `contexts`)
    split_queue: list[tuple[float, int, int, int, np.ndarray]] = []

    def enqueue_best_split(node: int, rows: np.ndarray) -> None:
        node_statistics = statistics[rows]
        total = node_statistics.sum(0)
        answers = questions[:, contexts[rows, :CONTEXT_WIDTH].T]
        answers = answers.reshape(CONTEXT_WIDTH * len(questions), -1).astype(float)
        yes_counts = answers @ node_statistics[:, 0]
        candidates = np.flatnonzero(np.minimum(yes_counts, total[0] - yes_counts) >= MIN_LEAF_FRAMES)
        if not len(candidates):
            return
        yes_statistics = answers[candidates] @ node_statistics
        gains = (
            compute_cluster_log_likelihood(yes_statistics, variance_floor)
            + compute_cluster_log_likelihood(total - yes_statistics, variance_floor)
            - compute_cluster_log_likelihood(total, variance_floor)
        )
        # Rounding selects the first of several questions that give the same partition.
        best_index = int(gains.round(4).argmax())
        question, position = divmod(int(candidates[best_index]), CONTEXT_WIDTH)
        heapq.heappush(split_queue, (-gains[best_index], node, position, question, rows))

    roots = np.where(phones.is_silence[contexts[:, 1]], -1, phones.unit_root[contexts[:, 3]])
    for root in np.unique(roots[roots >= 0]):
        enqueue_best_split(int(root), np.flatnonzero(roots == root))
    for new_pdf in range(len(nodes), leaf_count):
        if not split_queue:
            break
        _, node, position, question, rows = heapq.heappop(split_queue)
        yes_node = len(nodes)
        no_node = yes_node + 1
        nodes += [nodes[node], [LEAF, new_pdf, 0, 0]]
        nodes[node] = [position, question, yes_node, no_node]
        is_yes = questions[question, contexts[rows, position]]
        enqueue_best_split(yes_node, rows[is_yes])
        enqueue_best_split(no_node, rows[~is_yes])
    return Tree(phones.unit_root, np.array(nodes, np.int32), questions)
