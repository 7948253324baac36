import threading
from pathlib import Path

from bwe.audio import files
from bwe.data.datadir import DataDir
from bwe.jobs import Jobs
from bwe.runtime.step_cache import run_cached_step
from local.corpus_sets import resample_sets, write_oov_counts
from local.demo.prepare import main
from tests.support.commands import write_noise_data_dir


def test_step_with_a_failed_recording_is_not_cached(tmp_path):
    sets = {"test": DataDir.read(write_noise_data_dir(tmp_path / "corpus"))}
    audio_path = tmp_path / "corpus/audio/1.wav"

    def write_outputs(output):
        resampled_sets = resample_sets(sets, 8000, output.directory, tmp_path / "data", Jobs(1), training_sets=())
        return str(len(resampled_sets["test"].utterances))

    def run_step():
        result = run_cached_step(write_outputs, tmp_path / "data", "corpus", [])
        return result.summary, result.is_cached

    hidden_path = audio_path.rename(tmp_path / "hidden.wav")
    assert run_step() == ("2", False)
    hidden_path.rename(audio_path)
    assert [run_step(), run_step()] == [("3", False), ("3", True)]


def test_one_job_uses_one_thread(tmp_path, monkeypatch):
    thread_ids = set()
    monkeypatch.setattr(files, "write_audio", lambda *_: thread_ids.add(threading.get_ident()))
    main(tmp_path, utterances=1, jobs=Jobs(1))
    assert len(thread_ids) == 1


def test_only_training_sets_lose_the_transcripts_of_unreadable_recordings(tmp_path):
    data = DataDir.read(write_noise_data_dir(tmp_path / "corpus"))
    (tmp_path / "corpus/audio/1.wav").unlink()
    sets = resample_sets({"trial": data, "adults": data}, 8000, tmp_path, tmp_path, Jobs(1), training_sets=["adults"])
    assert {name: len(data.tables["text"]) for name, data in sets.items()} == {"trial": 3, "adults": 2}


def test_oov_summary_ignores_punctuation_and_repairs_from_training_text_only(tmp_path):
    texts = {"train": "One, [noise] Zed zed two.", "dev": "one dev", "test": "[noise]"}
    sets = {
        name: DataDir(Path(f"my {name}"), {"utt2spk": {"u": "s"}, "text": {"u": text}}) for name, text in texts.items()
    }
    summary = write_oov_counts(["ONE", "TWO"], sets, tmp_path, Path("lexicon.txt"))
    assert "50.0% of train, 50.0% of dev, 0.0% of test" in summary
    assert summary.endswith("bwe g2p lexicon.txt lexicon_g2p.txt 'my train/text'")
    assert (tmp_path / "oov.txt").read_text() == "train Zed 2\ndev dev 1\n"
