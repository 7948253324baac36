import numpy as np
import pytest

from bwe.audio.files import read_audio
from bwe.data.datadir import DataDir
from bwe.data.operations import validate_tables
from bwe.errors import InputError
from bwe.runtime.text import write_lines
from local.digit_words import DIGITS
from local.digits.prepare import main, read_an4
from tests.support.sphere_files import encode_sphere


@pytest.fixture
def an4_directory(tmp_path):
    """The SPHERE edition's layout, with letters and numbers among the digit strings."""
    texts = {
        "train": {"an1-fash-b": "<s> O N E </s>", "cen6-mdcs2-b": "<s> ONE(2) OH </s>", "cen7-fash-b": "<s> TEN </s>"},
        "test": {"cen3-fcaw-b": "ONE THREE"},
    }
    for partition, text_by_id in texts.items():
        write_lines(
            tmp_path / f"etc/an4_{partition}.transcription", (f"{text} ({name})" for name, text in text_by_id.items())
        )
        for name in text_by_id:
            speaker_directory = tmp_path / "wav" / partition / name.split("-")[1]
            speaker_directory.mkdir(parents=True, exist_ok=True)
            (speaker_directory / f"{name}.sph").write_bytes(encode_sphere(np.ones(800, np.int16), 16000))
    return tmp_path


def test_read_an4_selects_only_digit_strings(an4_directory):
    sets = read_an4(an4_directory)
    assert sets["train_adult"].get_table("text") == {"mdcs2-cen6": "ONE OH"}
    assert sets["test_adult"].get_table("spk2gender") == {"fcaw": "f"}


def test_read_an4_reports_missing_audio_and_invalid_lines(an4_directory):
    next(an4_directory.rglob("cen3-fcaw-b.sph")).unlink()
    with pytest.raises(InputError, match="file for cen3-fcaw-b"):
        read_an4(an4_directory)
    write_lines(an4_directory / "etc/an4_test.transcription", ["", "ONE THREE"])
    with pytest.raises(InputError, match=r"an4_test\.transcription:2"):
        read_an4(an4_directory)


def test_real_corpora_produce_valid_digit_sets(shared_directory, tmp_path):
    main(shared_directory / "corpora/an4", shared_directory / "corpora/speechocean762", tmp_path)
    names = ("train_adult", "test_adult", "train_child", "dev_child", "test_child")
    sets = [DataDir.read(tmp_path / "data" / name) for name in names]
    assert [len(data.utterances) for data in sets[:2]] == [181, 23]
    for data in sets:
        validate_tables(data, ["wav.scp", "text", "spk2gender"])
        assert all(word in DIGITS for words in data.transcripts().values() for word in words)
    assert read_audio(sets[0].sources()[sets[0].utterances[0]])[1] == 8000
