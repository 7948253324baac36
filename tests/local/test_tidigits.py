import re
import shutil
from pathlib import Path

import pytest

from bwe.audio.files import read_audio
from bwe.data.datadir import DataDir
from bwe.data.dictionary import read_lexicon
from bwe.data.operations import validate_tables
from bwe.errors import InputError
from local.corpus_sets import Utterance
from local.tidigits.prepare import Speaker, main, read_ages, split_into_sets
from tests.support import mock_corpora

SET_NAMES = ("TR1", "AD", "DEV_AD", "CH1", "TR2", "CH2", "DEV_CH")


@pytest.fixture(scope="module")
def corpus_by_layout(tmp_path_factory):
    return {
        name: mock_corpora.write_tidigits(tmp_path_factory.mktemp(name), name) for name in mock_corpora.TIDIGITS_LAYOUTS
    }


def test_all_layouts_produce_identical_sets(corpus_by_layout, tmp_path):
    results = []
    for layout, corpus in corpus_by_layout.items():
        main(corpus, tmp_path / layout)
        sets = {name: DataDir.read(tmp_path / layout / "data" / name) for name in SET_NAMES}
        for data in sets.values():
            validate_tables(data, ["wav.scp", "text", "spk2age", "spk2gender"])
        audio = [Path(path).read_bytes() for path in sets["CH1"].get_table("wav.scp").values()]
        results.append(([data.select_tables(["text", "utt2spk", "spk2age"]).tables for data in sets.values()], audio))
    assert results[0] == results[1] == results[2]
    assert [len(sets[name].speakers) for name in SET_NAMES] == [7, 2, 1, 6, 3, 2, 1]
    children = sets["CH1"]
    assert [children.get_table("text")[f"boy_ag-{name}"] for name in ("za", "oa", "7a")] == ["ZERO", "OH", "SEVEN"]
    assert (children.get_table("spk2age")["boy_ag"], children.get_table("spk2gender")["girl_ai"]) == ("7", "f")
    assert read_audio(children.sources()["boy_ag-za"])[1] == 8000
    assert len(read_lexicon(tmp_path / "flac/data/local/lexicon.txt")) == 11
    result = main(corpus_by_layout["flac"], tmp_path / "flac")
    assert result.is_cached and re.search(r"16 speakers.*published: 326", result.summary)


def test_split_approximates_published_sizes_with_disjoint_speakers():
    speaker_counts = {"man": (55, 56), "woman": (57, 57), "boy": (25, 25), "girl": (26, 25)}
    speakers = [
        Speaker(category, 6 + index % 9, f"{category}{partition}{index}", partition)
        for category, counts in speaker_counts.items()
        for partition, count in zip(("train", "test"), counts)
        for index in range(count)
    ]
    utterances_by_speaker = {
        speaker: [Utterance(speaker.speaker_id, speaker.speaker_id, "ONE", Path())] for speaker in sorted(speakers)
    }
    sets = split_into_sets(Path(), utterances_by_speaker)
    for name, published_count in {"TR1": 11016, "AD": 3303, "CH1": 7772, "TR2": 4481, "CH2": 3291}.items():
        assert 77 * len(sets[name].speakers) == pytest.approx(published_count, rel=0.07)
    assigned_speakers = [speaker for name in SET_NAMES if name != "CH1" for speaker in sets[name].speakers]
    assert len(assigned_speakers) == len(set(assigned_speakers))


def test_unreadable_recording_is_skipped_and_kept_in_test_text(corpus_by_layout, tmp_path, caplog):
    corpus = shutil.copytree(corpus_by_layout["flac"], tmp_path / "corpus")
    next(corpus.rglob("boy/ag/za.flac")).write_bytes(b"")
    next(corpus.rglob("spkrinfo.txt")).unlink()
    main(corpus, tmp_path / "work")
    assert "skipped boy_ag-za" in caplog.text and "no ages" in caplog.text
    test, train = (DataDir.read(tmp_path / "work/data" / name) for name in ("CH1", "TR2"))
    assert "boy_ag-za" in test.get_table("text") and "boy_ag-za" not in test.utterances
    validate_tables(train, ["wav.scp", "text"])


def test_invalid_corpus_directory_is_rejected_without_output(corpus_by_layout, tmp_path):
    (tmp_path / "empty").mkdir()
    for corpus, message in (
        (tmp_path / "absent", "not a directory"),
        (tmp_path / "empty", "no files like"),
        (corpus_by_layout["download"] / "data/adults", "nothing for the set CH1"),
        (tmp_path, "work somewhere else"),
    ):
        with pytest.raises(InputError, match=message):
            main(corpus, tmp_path / "work")
    assert not (tmp_path / "work").exists()


def test_read_ages_accepts_format_variants_and_rejects_conflicts(tmp_path):
    path = tmp_path / "spkrinfo.txt"
    path.write_bytes(b"\xef\xbb\xbfAB\tB\t9\t01\tTRN\r\n\r\ncaf\xe9 header\r\n ab w 31 22 tst")
    assert read_ages(path) == {("b", "ab"): 9, ("w", "ab"): 31}
    path.write_text("AB B 9 01 TRN\nAB B 10 01 TRN\n")
    with pytest.raises(InputError, match=r"spkrinfo\.txt:2: speaker ab has two ages"):
        read_ages(path)
