from pathlib import Path

from bwe.asr.graph.lang import Lang
from bwe.asr.options import LangOptions
from bwe.asr.training_set import encode_transcripts
from bwe.data.datadir import DataDir
from bwe.data.dictionary import Dictionary


def test_training_matches_punctuated_text_with_the_lexicon():
    lexicon = {"HELLO": {("h",): 1}, "THERE": {("t",): 1}}
    lang = Lang.from_dictionary(Dictionary.from_lexicon(lexicon), "<UNK>", LangOptions())
    text = "“Hello,there” — [door slams] hello!"
    data = DataDir(Path("data"), {"utt2spk": {"u": "s"}, "feats.scp": {"u": "feats.ark:0"}, "text": {"u": text}})
    assert [lang.words[word_id] for word_id in encode_transcripts(data, lang)["u"]] == [
        "HELLO",
        "THERE",
        "<UNK>",
        "HELLO",
    ]
