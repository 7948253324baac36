from itertools import combinations

from bwe.audio.files import read_audio
from bwe.data.datadir import DataDir
from bwe.data.dictionary import read_lexicon
from bwe.data.operations import validate_tables
from local.demo.prepare import GROUP_BY_SET, main


def test_demo_corpus_is_valid_deterministic_and_labelled_synthetic(tmp_path):
    for work_name, seed in (("a", 0), ("b", 0), ("c", 1)):
        main(tmp_path / work_name, seed=seed, utterances=1)
    sets = [DataDir.read(tmp_path / "a/data" / name) for name in GROUP_BY_SET]
    lexicon = read_lexicon(tmp_path / "a/data/local/lexicon.txt")
    for data in sets:
        validate_tables(data, ["wav.scp", "text", "spk2age", "spk2gender"])
        assert all(word in lexicon for words in data.transcripts().values() for word in words)
        assert all((int(age) < 18) == data.path.name.endswith("child") for age in data.get_table("spk2age").values())
        assert read_audio(data.sources()[data.utterances[0]])[1] == 16000
    assert all(first.speakers.keys().isdisjoint(second.speakers) for first, second in combinations(sets, 2))
    audio = {name: min((tmp_path / name / "data/test_child/wav").iterdir()).read_bytes() for name in "abc"}
    assert audio["a"] == audio["b"] != audio["c"]
    result = main(tmp_path / "a", utterances=1)
    assert result.is_cached
    assert "SYNTHETIC" in result.summary
