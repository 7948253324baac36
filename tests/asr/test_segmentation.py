"""`bwe segment` on synthetic speech with the stored demo model, and its parts against brute force."""

import random
from itertools import pairwise

import numpy as np
import pytest
import scipy.special
import scipy.stats
import soundfile
from praatio import textgrid

from bwe.asr.gmm.mixtures import Gmm, GmmScorer
from bwe.asr.model import Model
from bwe.asr.options import SegmentationOptions
from bwe.asr.segmentation import frames as frames_module
from bwe.asr.segmentation import window_search
from bwe.asr.segmentation.anchors import Anchor, choose_windows
from bwe.asr.segmentation.frames import RecordingFrames, dilate_mask
from bwe.asr.segmentation.garbage import compute_likelihood_ratios
from bwe.asr.segmentation.segments import segment_words
from bwe.asr.segmentation.speakers import find_speaker_regions
from bwe.asr.segmentation.window_search import AlignedWord
from bwe.audio.files import open_audio, read_audio
from bwe.audio.resampling import resample_audio
from bwe.data.datadir import DataDir
from bwe.data.tables import read_table
from bwe.features.mfcc import mfcc
from bwe.runtime.tsv import read_tsv
from bwe.synthetic.synthesiser import synthesise_utterance
from bwe.synthetic.voices import draw_voice
from local.demo.prepare import LEXICON
from tests.support.commands import ROOT, write_files, write_noise

MODEL = ROOT / "tests/stored/1/tri3"
LANG = MODEL / "graph"
SAMPLE_RATE = 16000
SENTENCE_COUNT = 16
SENTENCE_WORDS = 6


@pytest.fixture(scope="module")
def sentences():
    """The words and the samples of each sentence, by two speakers in turn."""
    rng = np.random.default_rng(0)
    voices = [draw_voice(30, gender, rng) for gender in "mf"]
    transcripts = rng.choice(list(LEXICON), (SENTENCE_COUNT, SENTENCE_WORDS)).tolist()
    return [
        (words, synthesise_utterance([LEXICON[word].split() for word in words], voices[index // 8], rng, 28).samples)
        for index, words in enumerate(transcripts)
    ]


@pytest.fixture
def run_segment(run_command, tmp_path):
    """Segment `samples`, and return the aligned words and the mismatches."""

    def segment_samples(samples, text, *options, sample_rate=SAMPLE_RATE):
        soundfile.write(tmp_path / "my talk.wav", samples, sample_rate)
        (tmp_path / "my talk.txt").write_bytes(text.encode())
        run_command("segment", *options, tmp_path / "my talk.wav", LANG, MODEL, tmp_path / "out")
        run_command("validate-data-dir", "--no-feats", tmp_path / "out")
        return read_tier(tmp_path / "out/textgrids/my_talk.TextGrid"), read_tsv(tmp_path / "out/mismatches.tsv")

    return segment_samples


def read_tier(path, name="words"):
    return textgrid.openTextgrid(str(path), includeEmptyIntervals=False).getTier(name).entries


def join_samples(sentences):
    return np.concatenate([samples for _, samples in sentences])


def join_words(sentences):
    return [word for words, _ in sentences for word in words]


def get_start_times(sentences):
    return np.cumsum([0, *(len(samples) / SAMPLE_RATE for _, samples in sentences)])


def create_frames(cepstra):
    return RecordingFrames(cepstra, np.zeros(len(cepstra), bool), 0.01)


def test_word_times_match_separate_alignment(run_command, run_segment, sentences, tmp_path):
    words, mismatches = run_segment(join_samples(sentences), " ".join(join_words(sentences)))
    assert mismatches == []
    assert [word.label for word in words] == join_words(sentences)
    ids = [f"{index // 8}-{index:02d}" for index in range(SENTENCE_COUNT)]
    tables = {
        "wav.scp": {"talk": str(tmp_path / "my talk.wav")},
        "utt2spk": {key: key[0] for key in ids},
        "text": {key: " ".join(transcript) for key, (transcript, _) in zip(ids, sentences)},
        "segments": {
            key: f"talk {start} {end}" for key, (start, end) in zip(ids, pairwise(get_start_times(sentences)))
        },
    }
    DataDir(tmp_path, tables).write_directory(data := tmp_path / "separate")
    run_command("make-mfcc", "--config", ROOT / "conf/mfcc.conf", data)
    run_command("compute-cmvn-stats", data)
    run_command("align-fmllr", data, LANG, MODEL, data / "ali")
    run_command("get-ctm", data, LANG, data / "ali")
    expected_times = np.loadtxt(data / "ali/ctm", usecols=(2, 3)).cumsum(1)
    assert np.mean(np.abs([word[:2] for word in words] - expected_times) <= 0.1) >= 0.98
    phones = read_tier(tmp_path / "out/textgrids/my_talk.TextGrid", "phones")
    assert [phone.label for phone in phones] == [phone for word in words for phone in LEXICON[word.label].split()]


def test_segments_hold_their_words_and_respect_the_limit(run_segment, sentences, tmp_path):
    text = "\ufeff" + "".join(f"{' '.join(words).capitalize()}. [laughs]\r\n\r\n" for words, _ in sentences)
    words, _ = run_segment(join_samples(sentences), text, "--max-segment-seconds", 4)
    assert [word.label.upper() for word in words] == join_words(sentences)
    data = DataDir.read(tmp_path / "out")
    assert [word for words in data.transcripts().values() for word in words] == [word.label for word in words]
    for utterance, source in data.sources().items():
        assert source.end_seconds - source.start_seconds <= 4.001
        labels = [word.label for word in words if source.start_seconds <= word.start < word.end <= source.end_seconds]
        assert labels == data.transcripts()[utterance]


@pytest.mark.parametrize("index", [0, 5, SENTENCE_COUNT - 2])
@pytest.mark.parametrize("difference", ["other text", "no text", "no audio", "unknown words"])
def test_mismatch_is_listed_and_other_words_stay_aligned(run_segment, sentences, difference, index):
    others = sentences[:index] + sentences[index + 2 :]
    replacement = {
        "other text": ["MOUSE", "ZOO", "LEAVE", "MOTH"] * 3,
        "no text": [],
        "no audio": join_words(sentences[index : index + 2]),
        "unknown words": ["lorem", "ipsum", "dolor", "sit", "amet"],
    }[difference]
    transcript = join_words(others)
    transcript[index * SENTENCE_WORDS : index * SENTENCE_WORDS] = replacement
    audio_sentences = others if difference == "no audio" else sentences
    words, (mismatch,) = run_segment(join_samples(audio_sentences), " ".join(transcript))
    assert [word.label for word in words] == join_words(others)
    assert (int(mismatch["first_word"]), mismatch["text"]) == (index * SENTENCE_WORDS + 1, " ".join(replacement))
    start_times = get_start_times(audio_sentences)
    end_index = index if difference == "no audio" else index + 2
    assert [float(mismatch["start"]), float(mismatch["end"])] == pytest.approx(start_times[[index, end_index]], abs=0.7)


def test_single_unknown_word_keeps_its_spelling_and_time(run_segment, sentences):
    transcript = join_words(sentences)
    expected_words, _ = run_segment(join_samples(sentences), " ".join(transcript))
    transcript[20] = "Zoë"
    words, mismatches = run_segment(join_samples(sentences), " ".join(transcript))
    assert mismatches == []
    assert words[20].label == "Zoë"
    assert words[20][:2] == pytest.approx(expected_words[20][:2], abs=0.15)


def test_middle_of_an_oversized_window_is_listed(run_segment, sentences, monkeypatch):
    monkeypatch.setattr(window_search, "MAX_WINDOW_FRAMES", 2200)
    monkeypatch.setattr(window_search, "MAX_WINDOW_WORDS", 60)
    transcript = [*join_words(sentences[:3]), *["MOUSE", "ZOO"] * 50, *join_words(sentences[-3:])]
    words, (mismatch,) = run_segment(join_samples(sentences), " ".join(transcript))
    assert [word.label for word in words] == join_words(sentences[:3] + sentences[-3:])
    assert mismatch["word_count"] == "100"


@pytest.mark.parametrize("pause_kind", ["zeros", "noise"])
def test_long_pause_is_no_mismatch(run_segment, sentences, pause_kind):
    noise_level = sentences[3][1][:800].std() if pause_kind == "noise" else 0
    pause = np.random.default_rng(0).normal(0, noise_level, 70 * SAMPLE_RATE)
    samples = np.concatenate([join_samples(sentences[:4]), pause, join_samples(sentences[4:8])])
    words, mismatches = run_segment(samples, " ".join(join_words(sentences[:8])))
    assert mismatches == []
    assert words[4 * SENTENCE_WORDS].start - words[4 * SENTENCE_WORDS - 1].end == pytest.approx(70.5, abs=0.6)


def test_channel_of_a_stereo_file_at_another_rate(run_segment, sentences, tmp_path):
    samples = resample_audio(join_samples(sentences[:5]), SAMPLE_RATE, 44100)
    text = " ".join(join_words(sentences[:5]))
    words, _ = run_segment(np.column_stack([0 * samples, samples]), text, "--audio-channel", 1, sample_rate=44100)
    assert [word.label for word in words] == text.split()
    assert read_audio(next(iter(DataDir.read(tmp_path / "out").sources().values())))[0].any()


def test_data_directory_keeps_its_speakers_side_tables_and_time_base(run_command, sentences, tmp_path):
    soundfile.write(tmp_path / "talk.wav", join_samples(sentences), SAMPLE_RATE)
    middle_seconds = get_start_times(sentences)[8]
    data = write_files(
        tmp_path / "long",
        wav_scp=f"talk {tmp_path}/talk.wav\n",
        segments=f"a-1 talk 0 {middle_seconds}\nb-1 talk {middle_seconds} -1\n",
        text=f"a-1 {' '.join(join_words(sentences[:8]))}\nb-1 {' '.join(join_words(sentences[8:]))}\n",
        utt2spk="a-1 a\nb-1 b\n",
        utt2lang="a-1 en\nb-1 cy\n",
        utt2dur="a-1 30\nb-1 30\n",
        spk2gender="a m\nb f\n",
        reco2file_and_channel="talk talk A\n",
    )
    run_command("segment", data, LANG, MODEL, output := tmp_path / "out")
    assert "up to date" in run_command("segment", data, LANG, MODEL, output)
    speakers = read_table(output / "utt2spk")
    assert read_table(output / "utt2lang") == {key: {"a": "en", "b": "cy"}[value] for key, value in speakers.items()}
    for name in ("spk2gender", "reco2file_and_channel"):
        assert read_table(output / name) == read_table(data / name)
    assert not (output / "utt2dur").exists()
    assert read_tier(output / "textgrids/b-1.TextGrid")[0].start == pytest.approx(middle_seconds + 0.3, abs=0.3)


@pytest.mark.parametrize(
    ("seconds", "sample_rate", "text", "message"),
    [
        (2, 8000, "SEA", "8000 Hz and the model at 16000"),
        (0.01, 16000, "SEA", "empty or all digital silence"),
        (2, 16000, "lorem ipsum", "no word of the lexicon"),
        (2, 16000, "", "no word of the lexicon"),
        (0.03, 16000, "SEA SHE FEE", "no part of"),
        (2, 16000, None, "specify the transcript with --text"),
    ],
)
def test_unusable_input_is_refused(run_command, tmp_path, seconds, sample_rate, text, message):
    audio_path = write_noise(tmp_path / "a.wav", seconds, sample_rate)
    if text is not None:
        write_files(tmp_path, a_txt=text)
    assert message in run_command("segment", audio_path, LANG, MODEL, tmp_path / "out", status=1)
    assert not (tmp_path / "out").exists()


def test_cepstra_do_not_depend_on_the_read_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(frames_module, "READ_BLOCK_FRAMES", 37)
    pipeline = Model.load(MODEL / "final.mdl").pipeline
    with open_audio(write_noise(tmp_path / "a.wav", 1.503)) as audio:
        expected = mfcc(audio[:], SAMPLE_RATE, pipeline.mfcc_options)
        np.testing.assert_allclose(RecordingFrames.from_audio(audio, pipeline).cepstra, expected, atol=1e-3)


def test_likelihood_ratios_match_scipy():
    rng = np.random.default_rng(0)
    gmm = Gmm(np.arange(6), np.ones(5), rng.normal(size=(5, 3)), rng.uniform(0.5, 2, (5, 3)))
    features = rng.normal(size=(37, 3)).astype(np.float32)
    expected = scipy.stats.norm.logpdf(features[:, None], gmm.means, np.sqrt(gmm.variances)).sum(2)
    expected -= scipy.special.logsumexp(expected, 1, 1 / 5, keepdims=True)
    np.testing.assert_allclose(compute_likelihood_ratios(GmmScorer(gmm, features)), expected, atol=1e-3)


def test_speaker_regions_end_at_planted_changes():
    rng = np.random.default_rng(0)
    cepstra = np.concatenate([rng.normal(mean, 1, (count, 13)) for mean, count in ((0, 3000), (3, 1800), (0, 2400))])
    is_speech = (np.arange(len(cepstra)) + 25) % 200 >= 50
    assert find_speaker_regions(create_frames(cepstra), is_speech) == [
        range(3000),
        range(3000, 4800),
        range(4800, 7200),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_windows_and_stretches_partition_random_input(seed):
    rng = random.Random(seed)
    word_ids = rng.choices([0, 1], [1, 5], k=120)
    words = []
    frame = 0
    for index in range(len(word_ids)):
        start = frame + rng.choice([0, 0, 0, 7, 40, 150])
        frame = start + rng.choice([2, 30, 60, 250])
        words.append(AlignedWord(index if rng.random() < 0.9 else None, start, frame, []))
    frames = create_frames(np.zeros((frame + rng.choice([0, 90]), 1)))

    anchors = [Anchor(word.first_frame, index, rng.randrange(9)) for index, word in enumerate(words) if index % 7 == 3]
    windows = choose_windows(anchors, frames, len(word_ids))
    assert [index for window in windows for index in window.word_indices] == list(range(len(word_ids)))
    assert [index for window in windows for index in window.frames] == list(range(len(frames.cepstra)))

    result = segment_words(words, word_ids, frames, SegmentationOptions(max_segment_seconds=5))
    stretches = sorted(result.segments + result.mismatches, key=lambda stretch: stretch[:2])
    assert [index for stretch in stretches for index in stretch.word_indices] == list(range(len(word_ids)))
    assert all(left.end_frame <= right.first_frame for left, right in pairwise(stretches))
    assert all(0 < segment.end_frame - segment.first_frame <= 500 for segment in result.segments)


def test_dilate_mask_matches_brute_force():
    mask = np.random.default_rng(0).random(60) < 0.1
    for radius in (0, 1, 4, 100):
        expected = [mask[max(index - radius, 0) : index + radius + 1].any() for index in range(len(mask))]
        assert dilate_mask(mask, radius).tolist() == expected
