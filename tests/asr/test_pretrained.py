"""decode-hf, with a stub pipeline and with a small randomly initialised transformers model."""

import json
from types import SimpleNamespace

import pytest

from bwe.asr import pretrained
from bwe.audio.files import read_audio
from bwe.data.tables import read_transcripts
from tests.support.commands import write_noise, write_noise_data_dir

HF_SKIP_REASON = "needs the hf extra: pip install '.[hf]'"


class StubPipeline:
    """Transcribes audio as its sample count."""

    feature_extractor = SimpleNamespace(sampling_rate=8000)

    def __call__(self, samples):
        return {"text": f"One, {len(samples)}!"}


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "load_pipeline", lambda model_name: StubPipeline())
    return write_noise_data_dir(tmp_path / "data")


@pytest.mark.parametrize("seconds", [0.05, 31])
def test_decode_hf_resamples_and_skips_utterance_of_invalid_duration(run_command, data_directory, tmp_path, seconds):
    write_noise(data_directory / "audio/1.wav", seconds)
    output = run_command("decode-hf", "stub", data_directory, tmp_path / "decode")
    assert f"skipped a-2: the duration is {seconds} s, expected 0.1 to 30 s" in output
    assert "%WER 66.67 [ 4 / 6, 0 ins, 2 del, 2 sub ] [PARTIAL]" in output
    assert read_transcripts(tmp_path / "decode/hyp.txt") == {"a-1": ["One", "4000"], "b-1": ["One", "4000"]}


def test_decode_hf_fails_if_many_utterances_are_unreadable(run_command, data_directory, tmp_path):
    for name in ("0.wav", "1.wav"):
        (data_directory / "audio" / name).write_text("not audio")
    assert "2 of 3 utterances" in run_command("decode-hf", "stub", data_directory, tmp_path / "decode", status=1)
    assert not (tmp_path / "decode/hyp.txt").exists()


def test_decode_hf_matches_greedy_ctc_decoding_of_model_logits(run_command, tmp_path):
    torch = pytest.importorskip("torch", reason=HF_SKIP_REASON)
    transformers = pytest.importorskip("transformers", reason=HF_SKIP_REASON)
    symbols = ["<pad>", "|", *"ABCDEF"]
    (tmp_path / "vocab.json").write_text(json.dumps({symbol: index for index, symbol in enumerate(symbols)}))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json"))
    feature_extractor = transformers.Wav2Vec2FeatureExtractor()
    config = transformers.Wav2Vec2Config(
        vocab_size=len(symbols),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        conv_dim=(8,) * 7,
        num_conv_pos_embeddings=4,
        num_conv_pos_embedding_groups=2,
    )
    torch.manual_seed(0)
    network = transformers.Wav2Vec2ForCTC(config).eval()
    for component in (tokenizer, feature_extractor, network):
        component.save_pretrained(tmp_path / "model")

    data_directory = write_noise_data_dir(tmp_path / "data")
    run_command("decode-hf", tmp_path / "model", data_directory, tmp_path / "decode")
    hypotheses = read_transcripts(tmp_path / "decode/hyp.txt")
    for index, utterance in enumerate(("a-1", "a-2", "b-1")):
        samples, _ = read_audio(data_directory / f"audio/{index}.wav")
        with torch.no_grad():
            logits = network(torch.tensor((samples - samples.mean()) / samples.std())[None].float()).logits[0]
        labels = torch.unique_consecutive(logits.argmax(1)).tolist()
        expected_words = "".join(symbols[label] for label in labels if label).replace("|", " ").split()
        assert hypotheses[utterance] == expected_words != []
