"""A small random triphone system, and reference computations for it."""

import itertools

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from bwe.asr.gmm.mixtures import Gmm
from bwe.asr.graph.decoding_graph import DecodingGraph
from bwe.asr.graph.grammar import build_grammar_fst
from bwe.asr.graph.lang import Lang
from bwe.asr.hmm.tree import Tree
from bwe.asr.hmm.tying import build_tree
from bwe.asr.model import Model
from bwe.asr.options import GraphOptions, LangOptions
from bwe.asr.pipeline import FeaturePipeline
from bwe.data.dictionary import Dictionary
from bwe.data.kneser_ney import train_kneser_ney

# With a homophone, a prefix and a pronunciation variant.
LEXICON = {"A": {("a",): 1.0}, "AB": {("a", "b"): 1.0, ("c", "b"): 0.5}, "B": {("b",): 1.0}, "BEE": {("b",): 1.0}}
SENTENCES = [["A", "B"], ["AB", "A", "BEE"], ["B"], ["A", "B", "A"], ["AB"]]
DIMENSION = 5
SILENCE_PROBABILITY = 0.3


def create_random_system(seed, use_triphones=True, position_dependent=True):
    """Return a lang, a model with two states for each phone, and the random generator."""
    rng = np.random.default_rng(seed)
    options = LangOptions(position_dependent, num_sil_states=2, num_nonsil_states=2, sil_prob=SILENCE_PROBABILITY)
    lang = Lang.from_dictionary(Dictionary.from_lexicon(LEXICON), "<UNK>", options)
    phones = lang.phones
    tree = Tree.create_monophone(phones)
    if use_triphones:
        units = rng.integers(phones.unit_count, size=400)
        left_phones, right_phones = rng.integers(1, len(phones.names), size=(2, 400))
        contexts = np.stack([left_phones, phones.unit_phone[units], right_phones, units], 1)
        means = rng.normal(size=(400, 1))
        statistics = 30 * np.hstack([np.ones((400, 1)), means, means**2 + 0.1])
        tree = build_tree(phones, contexts, statistics, 40, np.array([0.01]))
    offsets = np.cumsum([0, *rng.integers(1, 4, tree.pdf_count)])
    shape = (offsets[-1], DIMENSION)
    gmm = Gmm(offsets, rng.uniform(0.2, 1, shape[0]), rng.normal(size=shape), rng.uniform(0.5, 2, shape))
    self_loops = rng.uniform(0.2, 0.8, tree.pdf_count)
    return lang, Model(phones, FeaturePipeline(None, DIMENSION), tree, gmm, self_loops), rng


def build_decoding_graph(lang, tree, order=2):
    grammar = build_grammar_fst(train_kneser_ney(SENTENCES, order), lang)
    return DecodingGraph.from_grammar(lang, grammar, tree, GraphOptions())


def compute_log_likelihoods(gmm, features):
    """Return the (frames, pdfs) matrix, computed with SciPy."""
    scores = norm.logpdf(features[:, None], gmm.means, np.sqrt(gmm.variances)).sum(2) + np.log(gmm.weights)
    return np.stack([logsumexp(pdf_scores, 1) for pdf_scores in np.split(scores, gmm.offsets[1:-1], 1)], 1)


def list_state_pdfs(transition_model, phone_ids):
    """Return the pdf of each HMM state of a phone sequence."""
    phones = transition_model.phones
    padded = [phones.optional_silence, *phone_ids, phones.optional_silence]
    contexts = [
        (*padded[index : index + 3], phones.first_unit[phone] + state)
        for index, phone in enumerate(phone_ids)
        for state in (0, 1)
    ]
    return transition_model.tree.find_pdfs(np.array(contexts))


def compute_transcript_cost(lang, transition_model, log_likelihoods, word_ids, acoustic_scale):
    """Return the minimum cost over all pronunciations, optional silences and state durations."""
    silence_choices = [
        (-np.log(1 - SILENCE_PROBABILITY), []),
        (-np.log(SILENCE_PROBABILITY), [lang.phones.optional_silence]),
    ]
    slots = [silence_choices]
    for word_id in word_ids:
        slots += [lang.pronunciations[word_id], silence_choices]
    best_cost = np.inf
    for choices in itertools.product(*slots):
        phone_ids = [phone for _, choice_phones in choices for phone in choice_phones]
        if not 0 < 2 * len(phone_ids) <= len(log_likelihoods):
            continue
        pdfs = list_state_pdfs(transition_model, phone_ids)
        self_loop_costs = -0.1 * np.log(transition_model.self_loop_probabilities[pdfs])
        exit_costs = -0.1 * np.log(1 - transition_model.self_loop_probabilities[pdfs])
        costs = np.full(len(pdfs), np.inf)
        for frame, scores in enumerate(log_likelihoods):
            entry_costs = [0.0 if frame == 0 else np.inf, *(costs + exit_costs)[:-1]]
            costs = np.minimum(costs + self_loop_costs, entry_costs) - acoustic_scale * scores[pdfs]
        best_cost = min(best_cost, costs[-1] + exit_costs[-1] + sum(cost for cost, _ in choices))
    return best_cost
