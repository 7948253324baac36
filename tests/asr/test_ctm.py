"""CTM times at sample rates where 10 ms is not a whole number of samples."""

import numpy as np
import pytest

from bwe.asr.gmm.mixtures import Gmm
from bwe.asr.model import Model
from bwe.asr.pipeline import FeaturePipeline
from bwe.asr.search.alignment import save_alignments
from bwe.audio.files import write_audio
from bwe.data.datadir import DataDir
from bwe.features.archive import read_matrix
from tests.asr.random_systems import create_random_system
from tests.support.commands import write_files

ONSET_SECONDS = 40


@pytest.mark.parametrize(
    ("front_end", "sample_rate"), [("htk", 22050), ("python_speech_features", 22050), ("htk", 11025), ("htk", 8000)]
)
def test_ctm_word_start_matches_onset_in_audio(run_command, tmp_path, front_end, sample_rate):
    lang, model, rng = create_random_system(0, use_triphones=False)
    samples = rng.normal(0, 0.001, (ONSET_SECONDS + 1) * sample_rate)
    samples[ONSET_SECONDS * sample_rate :] *= 100
    write_audio(tmp_path / "u.wav", [samples], sample_rate)
    data_directory = write_files(tmp_path / "data", wav_scp=f"u {tmp_path}/u.wav\n", utt2spk="u u\n", text="u A\n")
    run_command("make-mfcc", "--front-end", front_end, data_directory)
    data = DataDir.read(data_directory)
    levels = read_matrix(data.get_table("feats.scp")["u"])[:, 0]
    onset_frame = np.argmax(levels > (levels[0] + levels[-10]) / 2)

    _, (word_phone,) = lang.pronunciations[lang.get_word_id("A")][0]
    first_units = lang.phones.first_unit[[lang.phones.optional_silence, word_phone]]
    durations = [onset_frame - 1, 1, 1, len(levels) - onset_frame - 1]
    save_alignments(tmp_path / "ali", {"u": (first_units[:, None] + [0, 1]).ravel().repeat(durations)})
    gmm = Gmm.create_flat(model.tree.pdf_count, np.zeros(39), np.ones(39))
    pipeline = FeaturePipeline.from_data(data, normalise_variance=False)
    Model(lang.phones, pipeline, model.tree, gmm, model.self_loops).save(tmp_path / "ali/final.mdl")
    lang.write_directory(write_files(tmp_path / "lang"))
    run_command("get-ctm", data_directory, tmp_path / "lang", tmp_path / "ali")
    _, _, start_seconds, _, word = (tmp_path / "ali/ctm").read_text().split()
    assert word == "A"
    # The first window that overlaps the onset starts up to 25 ms before it. The nominal shift is 90 ms off.
    assert ONSET_SECONDS - 0.035 <= float(start_seconds) <= ONSET_SECONDS
