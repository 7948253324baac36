import numpy as np
import pytest

from bwe.evaluate.confusions import count_errors, count_word_pairs, list_commonest_substitutions
from bwe.evaluate.phone_classes import classify_phones
from bwe.evaluate.phone_errors import PhoneScorer
from bwe.evaluate.wer import score
from local.demo.prepare import LEXICON
from tests.support.external_tools import run_compute_wer


def create_scorer(pronunciations):
    return PhoneScorer({word: {tuple(phones.split()): 1.0} for word, phones in pronunciations.items()})


@pytest.mark.parametrize(
    ("symbols", "expected_classes"),
    [
        ("AH0 ER1 S ZH JH K NG Y SPN", "vowel vowel fricative fricative affricate stop nasal approximant other"),
        ("oh ea th y q hh ch sil", "vowel vowel fricative approximant stop fricative affricate other"),
        ("\u02c8a\u026a y i\u02d0 \u00e3 \u0254j j", "vowel vowel vowel vowel vowel approximant"),
        ("t\u0361\u0283 d\u0292 p\u02b0 \u00e7 n\u0329 \u01c3", "affricate affricate stop fricative nasal other"),
        ("t T d D s a e", "stop other stop other fricative vowel vowel"),  # SAMPA
        ("ONE TWO OH B ZERO", "other other other other other"),
        ("one two oh eye zero", "other other other other other"),
    ],
)
def test_phones_are_classified_in_their_alphabet(symbols, expected_classes):
    phones = classify_phones(symbols.split())
    assert [phones[symbol].phone_class for symbol in symbols.split()] == expected_classes.split()


def test_errors_count_in_the_class_of_the_reference_phone_or_the_inserted_one():
    scorer = create_scorer({"SEA": "S IY1", "TEA": "T IY0", "SEAT": "S IY1 T", "E": "IY2", "SEE": "S IY1"})
    references = dict.fromkeys(("sub", "ins", "del", "homophone"), "sea") | {"oov": "Zed"}
    result = score(references, {"sub": "TEA", "ins": "SEAT", "del": "E", "homophone": "SEE", "oov": "ZED"})
    pair_counts = scorer.count_phone_pairs(result)
    assert scorer.count_class_errors(pair_counts) == {
        "fricative": (4, 1, 1, 0),
        "vowel": (4, 0, 0, 0),
        "stop": (0, 0, 0, 1),
        "other": (1, 0, 0, 0),
    }
    assert list_commonest_substitutions(pair_counts, 5) == [("S", "T")]


def test_phone_errors_equal_those_of_compute_wer_on_the_pronunciations():
    rng = np.random.default_rng(0)
    transcript_sets = [
        {f"u{index}": rng.choice(list(LEXICON), rng.integers(7)).tolist() for index in range(50)} for _ in range(2)
    ]
    counts = count_errors(create_scorer(LEXICON).count_phone_pairs(score(*transcript_sets)))
    phone_sets = [
        {utterance: [LEXICON[word] for word in words] for utterance, words in transcripts.items()}
        for transcripts in transcript_sets
    ]
    assert (counts.error_count, counts.reference_count) == run_compute_wer(*phone_sets)


def test_word_substitutions_ignore_letter_case_and_are_ranked_by_count():
    result = score({"u": "ZOO", "v": "zoo", "w": "A", "x": "B C"}, {"u": "Sue", "v": "SUE", "w": "THE", "x": "B"})
    assert list_commonest_substitutions(count_word_pairs(result), 5) == [("zoo", "sue"), ("a", "the")]
