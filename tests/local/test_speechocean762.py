import hashlib

import pytest

from bwe.data.datadir import DataDir
from bwe.data.tables import write_table
from bwe.errors import InputError
from bwe.runtime.text import write_lines
from local.speechocean762 import prepare
from tests.support.commands import run_script

TRAIN_AGES = {"a": 9, "b": 6, "c": 18, "d": 7, "e": 7, "f": 17}
# In order of age and id, the children are c b d e a, and the adults m k l o p q r s n t.
FULL_TEST_AGES = {"a": 17, "b": 7, "c": 6, "d": 7, "e": 10, "m": 18, "n": 30, "t": 30} | dict.fromkeys("klopqrs", 20)
PUBLISHED_SPEAKERS = {"test_child": ["a", "c", "d"], "test_adult": ["m", "n"]}


def write_corpus(corpus_directory, test_ages):
    for partition, ages in (("train", TRAIN_AGES), ("test", test_ages)):
        directory = corpus_directory / partition
        write_table(directory / "spk2age", ages)
        write_table(directory / "utt2spk", {f"{speaker}1": speaker for speaker in ages})
        write_table(directory / "text", {f"{speaker}1": "A" for speaker in ages})
        write_table(directory / "wav.scp", {f"{speaker}1": f"WAVE/{speaker}1.WAV" for speaker in ages})
    write_lines(corpus_directory / "resource/lexicon.txt", ["A AH0", "A AH1", "A EY2"])
    return corpus_directory


def test_speakers_are_split_by_age_and_stress_is_removed(tmp_path):
    corpus_directory = write_corpus(tmp_path / "corpus", {"g": 8, "h": 30})
    data_root = prepare.main(str(corpus_directory), str(tmp_path / "work")).output_directory
    expected_speakers = {
        "train_adult": ["c"],
        "train_child": ["d", "e", "f"],
        "dev_child": ["a", "b"],  # the first and the fourth in order of age
        "test_adult": ["h"],
        "test_child": ["g"],
    }
    assert {name: list(DataDir.read(data_root / name).speakers) for name in expected_speakers} == expected_speakers
    assert DataDir.read(data_root / "test_child").get_table("wav.scp") == {"g1": f"{corpus_directory}/WAVE/g1.WAV"}
    assert (data_root / "local/lexicon.txt").read_text() == "A AH\nA EY\n"


@pytest.fixture
def full_corpus_directory(tmp_path, monkeypatch):
    """Its test/ has 5 children and 10 adults, of whom PUBLISHED_SPEAKERS follow the published rule."""
    digest = hashlib.sha256(b"a c d m n").hexdigest()
    monkeypatch.setattr(prepare, "PUBLISHED_SPEAKERS_SHA256", digest)
    return write_corpus(tmp_path / "full", FULL_TEST_AGES)


def read_test_speakers(data_root):
    return {name: list(DataDir.read(data_root / name).speakers) for name in ("test_child", "test_adult")}


def test_published_speakers_are_selected_once(full_corpus_directory, tmp_path):
    work_directory = tmp_path / "work"
    data_root = prepare.main(full_corpus_directory, work_directory).output_directory
    assert read_test_speakers(data_root) == {"test_child": list("abcde"), "test_adult": list("klmnopqrst")}
    prepare.main(full_corpus_directory, work_directory, test_speakers="published")
    assert read_test_speakers(data_root) == PUBLISHED_SPEAKERS
    assert list(DataDir.read(data_root / "train_child").speakers) == ["d", "e", "f"]

    reduced_directory = write_corpus(tmp_path / "reduced", {speaker: FULL_TEST_AGES[speaker] for speaker in "acdmn"})
    prepare.main(reduced_directory, work_directory, test_speakers="published")
    assert read_test_speakers(data_root) == PUBLISHED_SPEAKERS


def test_published_speakers_are_refused_from_an_incomplete_copy(full_corpus_directory, tmp_path):
    ages = {speaker: age for speaker, age in FULL_TEST_AGES.items() if speaker != "b"}
    with pytest.raises(InputError, match=r"the 14 speakers of .* are neither"):
        prepare.main(write_corpus(tmp_path / "incomplete", ages), tmp_path / "work", test_speakers="published")


@pytest.mark.parametrize("recipe", ["speechocean762", "speechocean762_voice"])
def test_recipe_selects_the_published_speakers_of_the_real_corpus(recipe, shared_directory, tmp_path):
    script = f"recipes/{recipe}/run.sh"
    options = ("--corpus", shared_directory / "corpora/speechocean762", "--work", tmp_path)
    assert "takes all or published" in run_script(script, *options, "--test-speakers", "half", status=1)
    run_script(script, *options, "--test-speakers", "published", "--stop-stage", 1)
    assert list(map(len, read_test_speakers(tmp_path / "data").values())) == [32, 8]
    assert "--test-speakers 'published', not 'all'" in run_script(script, *options, "--stage", 2, status=1)
