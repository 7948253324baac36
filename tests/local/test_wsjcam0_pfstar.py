import re
import shutil

import numpy as np
import pytest
import soundfile

from bwe.audio.files import read_audio, to_pcm16
from bwe.data.datadir import DataDir
from bwe.data.dictionary import read_lexicon
from bwe.data.operations import validate_tables
from bwe.errors import InputError
from local.wsjcam0_pfstar.pfstar import read_pfstar
from local.wsjcam0_pfstar.prepare import main, sample_covering_subset
from local.wsjcam0_pfstar.wsjcam0 import read_wsjcam0
from tests.support import mock_corpora


@pytest.fixture(scope="module")
def mock_root(tmp_path_factory):
    root = tmp_path_factory.mktemp("copies")
    for layout in mock_corpora.WSJCAM0_LAYOUTS:
        mock_corpora.write_wsjcam0(root / layout, layout)
    for layout in mock_corpora.PFSTAR_LAYOUTS:
        mock_corpora.write_pfstar(root / layout, layout)
    mock_corpora.write_beep(root / "beep")
    return root


@pytest.mark.parametrize(("wsjcam0_layout", "pfstar_layout"), [("discs", "nested"), ("download", "flat")])
def test_each_layout_round_trips_audio_text_and_speaker_labels(mock_root, tmp_path, wsjcam0_layout, pfstar_layout):
    main(mock_root / wsjcam0_layout, mock_root / pfstar_layout, tmp_path, lexicon=mock_root / "beep")
    for name in mock_corpora.SYNTHETIC_SETS:
        data = DataDir.read(tmp_path / "data" / name)
        speakers = mock_corpora.create_speakers(name)
        validate_tables(data, ["wav.scp", "text", "spk2gender"])
        assert list(data.get_table("spk2gender").values()) == [speaker.gender for speaker in speakers]
        if name.endswith("child"):
            assert list(data.get_table("spk2age").values()) == [str(speaker.age) for speaker in speakers]
        utterances = [utterance for speaker in speakers for utterance in speaker.utterances]
        assert list(data.get_table("text").values()) == [text for text, _ in utterances]
        for source, (_, expected_samples) in zip(data.sources().values(), utterances):
            samples, sample_rate = read_audio(source)
            assert sample_rate == 16000
            if pfstar_layout == "nested" and name.endswith("child"):
                margin_seconds = (len(samples) - len(expected_samples)) / sample_rate
                assert 0.14 <= margin_seconds <= 0.31  # half of each adjacent pause
            else:
                assert np.array_equal(to_pcm16(samples), to_pcm16(expected_samples))
    assert (tmp_path / "data/local/lm_text").read_text() == (tmp_path / "data/train_child/text").read_text()
    for name in ("train_extender", "test_quality"):
        validate_tables(DataDir.read(tmp_path / "data" / name), ["wav.scp", "segments", "text"])
    result = main(mock_root / wsjcam0_layout, mock_root / pfstar_layout, tmp_path, lexicon=mock_root / "beep")
    assert result.is_cached and re.search(r"train_adult +10 +60 +300 +92 speakers", result.summary)


def test_lexicon_is_limited_to_training_words_and_oov_words_are_counted(mock_root, tmp_path):
    lines = [line for line in (mock_root / "beep").read_text().splitlines() if not line.startswith("SEA\t")]
    (tmp_path / "beep").write_text("\n".join([*lines, "UNUSED ah n y uw z d"]))
    for whole_lexicon in (False, True):
        main(
            mock_root / "download", mock_root / "flat", tmp_path, lexicon=tmp_path / "beep", whole_lexicon=whole_lexicon
        )
        assert ("UNUSED" in read_lexicon(tmp_path / "data/local/lexicon.txt")) == whole_lexicon
    count = (tmp_path / "data/train_adult/text").read_text().split().count("SEA")
    assert f"train_adult SEA {count}" in (tmp_path / "data/local/oov.txt").read_text().splitlines()


def test_subsets_cover_every_speaker_and_follow_the_seed(mock_root):
    data = read_pfstar(mock_root / "flat")[0]["train_child"]
    subsets = [sample_covering_subset(data, 6, seed) for seed in (0, 0, 1)]
    assert all(len(subset.utterances) == 6 and subset.speakers.keys() == data.speakers.keys() for subset in subsets)
    assert subsets[0].utterances == subsets[1].utterances != subsets[2].utterances
    assert [len(sample_covering_subset(data, size, 0).utterances) for size in (2, 127)] == [4, 24]


def test_unmatched_audio_and_transcripts_are_reported(mock_root, tmp_path):
    adults, children = (shutil.copytree(mock_root / name, tmp_path / name) for name in ("download", "flat"))
    next(adults.rglob("c00c0201.wv1")).unlink()
    shutil.copy(next(adults.rglob("c00c0202.wv1")), next(adults.rglob("c00")) / "c00c02zz.wv1")
    warnings = read_wsjcam0(adults)[1]
    assert warnings["train_adult, transcripts with no audio"] == ["c00c0201"]
    assert warnings["train_adult, audio with no transcript"] == ["c00c02zz"]
    audio_path = children / "train/001f07bh/sentences0.wav"
    audio_path.rename(audio_path.with_stem("digits4"))
    assert [len(names) for names in read_pfstar(children)[1].values()] == [1, 1]


def test_stereo_pfstar_requires_audio_channel(mock_root, tmp_path):
    children = shutil.copytree(mock_root / "flat", tmp_path / "children")
    for path in children.rglob("*.wav"):
        samples, sample_rate = soundfile.read(path)
        soundfile.write(path, np.stack([0 * samples, samples], axis=1), sample_rate)
    with pytest.raises(InputError, match="--audio-channel"):
        main(mock_root / "download", children, tmp_path / "work", lexicon=mock_root / "beep")
    main(mock_root / "download", children, tmp_path / "work", lexicon=mock_root / "beep", audio_channel=1)
    assert read_audio(min((tmp_path / "work/data/wav").iterdir()))[0].any()


def test_invalid_corpus_directories_are_rejected(mock_root, tmp_path):
    with pytest.raises(InputError, match=r"no \.wv1 files"):
        read_wsjcam0(mock_root / "flat")
    with pytest.raises(InputError, match="no speaker directories"):
        read_pfstar(mock_root / "discs")
    with pytest.raises(InputError, match="nothing for the set dev_child"):
        read_pfstar(mock_root / "flat/train")
    duplicated = shutil.copytree(mock_root / "flat", tmp_path / "twice")
    shutil.copytree(duplicated / "train/001f07bh", duplicated / "test/001f07bh")
    with pytest.raises(InputError, match="001f07bh in both"):
        read_pfstar(duplicated)
