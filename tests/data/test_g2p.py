import random
import sys

import pytest

from bwe.data.dictionary import read_lexicon
from tests.support.commands import write_files

SKIP_REASON = "needs the g2p extra: pip install '.[g2p]'"
# An invented Cyrillic orthography: a digraph, a letter with two phones, and a consonant that depends on its vowel.
SYLLABLES = {"ка": "k a", "ки": "tS i", "сха": "S a", "са": "s a", "ця": "t s j a", "мо": "m o", "ли": "l i"}


def create_lexicon(word_count):
    rng = random.Random(0)
    sequences = [rng.choices(list(SYLLABLES), k=rng.randint(2, 5)) for _ in range(word_count)]
    return {"".join(sequence): " ".join(map(SYLLABLES.get, sequence)) for sequence in sequences}


@pytest.fixture
def run_g2p(run_command, tmp_path):
    def propose_pronunciations(lexicon_text, text, status=0):
        write_files(tmp_path, lexicon=lexicon_text, sentences=text)
        return run_command("g2p", tmp_path / "lexicon", tmp_path / "new.txt", tmp_path / "sentences", status=status)

    return propose_pronunciations


def test_g2p_learns_the_lexicons_orthography_and_phones(run_g2p, tmp_path):
    pytest.importorskip("phonebox", reason=SKIP_REASON)
    lexicon = create_lexicon(300)
    words = list(lexicon)
    run_g2p("".join(f"{word} {lexicon[word]}\n" for word in words[30:]), "\n".join(map(str.title, words[:30])))
    assert read_lexicon(tmp_path / "new.txt") == {word: {tuple(lexicon[word].split()): 1} for word in words}


def test_g2p_lists_words_that_it_cannot_pronounce_and_keeps_probabilities(run_g2p, tmp_path):
    pytest.importorskip("phonebox", reason=SKIP_REASON)
    output = run_g2p("MA 0.5 m a\nPA p a\nAM a m\n<unk> spn\n", "u1 Ma, pa-am [noise] 42 máp xa\nu2 máp ma\n")
    assert "2 pronunciations proposed; unknown words fall from 71.4% to 28.6%" in output
    assert (tmp_path / "new.txt").read_text().splitlines()[:4] == [
        "MÁP m a p # proposed; count 2",
        "PA-AM p a a m # proposed; count 1",
        "# 42 # no proposal; count 1",
        "# XA # no proposal; count 1",
    ]
    assert read_lexicon(tmp_path / "new.txt")["MA"] == {("m", "a"): 0.5}


def test_g2p_names_its_extra(run_g2p, monkeypatch):
    monkeypatch.setitem(sys.modules, "phonebox.core.multigram_lm", None)
    assert "pip install '.[g2p]'" in run_g2p("MA m a\n", "u1 am\n", status=1)
