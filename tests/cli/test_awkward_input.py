"""Input that has broken other toolkits, given to the commands that read it."""

import re
import shutil
import struct

import numpy as np
import pytest
import soundfile

from bwe.asr.pipeline import MAX_FRAMES
from bwe.data.datadir import DataDir
from bwe.data.tables import read_table
from bwe.errors import InputError
from bwe.features.archive import read_matrix, write_archive
from bwe.features.normalise import apply_cmvn
from bwe.runtime.tsv import read_tsv
from tests.support.commands import write_files, write_noise, write_noise_data_dir


def test_features_do_not_depend_on_utterance_id_or_job_count(run_command, tmp_path):
    audio_path, feature_bytes = write_noise(tmp_path / "a.wav"), []
    for jobs in (1, 20):
        data = write_files(
            tmp_path / str(jobs), wav_scp="".join(f"{n} {audio_path}\n" for n in "abc"), utt2spk="a s\nb s\nc s"
        )
        run_command("make-mfcc", "--nj", jobs, data)
        feature_bytes += [read_matrix(entry).tobytes() for entry in read_table(data / "feats.scp").values()]
    assert (len(feature_bytes), len(set(feature_bytes))) == (6, 1)


def test_silent_speaker_has_finite_normalised_features(run_command, tmp_path):
    data = write_noise_data_dir(tmp_path, ["a-1"])
    soundfile.write(data / "audio/0.wav", np.zeros(16000), 16000)
    run_command("make-mfcc", data)
    run_command("compute-cmvn-stats", data)
    (features,), (statistics,) = (map(read_matrix, read_table(data / n).values()) for n in ("feats.scp", "cmvn.scp"))
    np.testing.assert_allclose(apply_cmvn(features, statistics, norm_vars=True), 0, atol=1)


def test_failed_pipe_error_has_id_command_and_stderr(run_command, tmp_path):
    data = write_noise_data_dir(tmp_path)
    write_files(data, wav_scp=re.sub("a-2 .*", "a-2 echo tape broke >&2; exit 3 |", (data / "wav.scp").read_text()))
    assert re.search("a-2: the command 'echo tape.* status 3: tape broke", run_command("make-mfcc", data))


def test_recomputing_features_in_a_copy_keeps_the_original(run_command, tmp_path):
    data = write_noise_data_dir(tmp_path / "data")
    run_command("make-mfcc", data)
    run_command("make-mfcc", "--num-ceps", 10, shutil.copytree(data, tmp_path / "copy"))
    assert [read_matrix(read_table(tmp_path / n / "feats.scp")["a-1"]).shape[1] for n in ("data", "copy")] == [13, 10]


@pytest.mark.parametrize("sizes", [(2**31 - 1, 2**31 - 1), (2**20, 2**12), (-1, 13), (-2, -13)])
def test_matrix_with_impossible_size_is_reported(tmp_path, sizes):
    (tmp_path / "ark").write_bytes(b"\0BFM " + struct.pack("<bibi", 4, sizes[0], 4, sizes[1]) + bytes(520))
    with pytest.raises(InputError, match="is damaged"):
        read_matrix(f"{tmp_path / 'ark'}:0")


def test_command_in_feats_scp_is_not_run(run_command, tmp_path):
    data = write_files(tmp_path, utt2spk="a s\n", feats_scp=f"a touch {tmp_path}/ran |\n")
    assert "pipes and ranges are not read" in run_command("compute-cmvn-stats", data, status=1)
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def data(demo_work_directory, tmp_path):
    """Features and text of one speaker, in a private copy of the archive."""
    full_set = DataDir.read(demo_work_directory / "data/test_adult")
    speaker_subset = full_set.select_utterances(next(iter(full_set.speakers.values())))
    archive = next((demo_work_directory / "data/test_adult/data").glob("raw_mfcc*.ark"))
    for suffix in ("", ".json"):
        shutil.copy(f"{archive}{suffix}", tmp_path / f"ark{suffix}")
    speaker_subset.tables["feats.scp"] = {
        utterance: entry.replace(str(archive), str(tmp_path / "ark"))
        for utterance, entry in speaker_subset.get_table("feats.scp").items()
    }
    speaker_subset.write_directory(tmp_path / "data")
    return DataDir.read(tmp_path / "data")


@pytest.fixture(params=["align-si", "decode"])
def run_failing_command(request, run_command, demo_work_directory, data, tmp_path):
    """Run alignment or decoding on the data and return its error message. It must write no output."""
    mono, tri1 = demo_work_directory / "exp/mono", demo_work_directory / "exp/tri1"
    inputs = {
        "align-si": (data.path, demo_work_directory / "data/lang", mono),
        "decode": ("--model", tri1 / "final.mdl", tri1 / "graph", data.path),
    }
    yield lambda: run_command(request.param, *inputs[request.param], tmp_path / "out", status=1)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("name", "size"), [("ark", 20_000), ("ark.json", 20)])
def test_truncated_archive_is_reported(run_failing_command, tmp_path, name, size):
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:size])
    assert re.search(rf"{tmp_path / name}(:\d+)? is damaged", run_failing_command())


@pytest.mark.parametrize(("shape", "message"), [((MAX_FRAMES + 1, 13), "60001 frames"), ((99, 12), "the model's 13")])
def test_features_of_wrong_length_or_dimension_are_refused(run_failing_command, data, tmp_path, shape, message):
    matrices = [(name, np.zeros(shape, np.float32)) for name in data.utterances[:1]]
    data.tables["feats.scp"] = write_archive(tmp_path / "ark", tmp_path / "ark", matrices)
    data.write_directory(data.path)
    assert message in run_failing_command()


def test_unseen_phone_is_reported_and_model_remains_finite(run_command, demo_work_directory, data, tmp_path):
    lexicon = (
        write_files(tmp_path, lexicon=(demo_work_directory / "data/local/lexicon.txt").read_text() + "JOY JH OY\n")
        / "lexicon"
    )
    run_command("prepare-dict", lexicon, tmp_path / "dict")
    run_command("prepare-lang", tmp_path / "dict", "<unk>", tmp_path / "tmp", tmp_path / "lang")
    output = run_command("train-mono", "--num-iters", 4, data.path, tmp_path / "lang", tmp_path / "mono")
    assert re.search(r"never occur.* JH\w*, .*OY", output)
    assert all(np.isfinite(array).all() for array in np.load(tmp_path / "mono/final.mdl").values())


@pytest.mark.parametrize(
    ("references", "hypotheses", "expected"),
    [
        ("1 a b\n2 c\n", "2 c\n", r"66.67 \[ 2 / 3, 0 ins, 2 del, 0 sub \] \[PARTIAL\].* 1 not present"),
        ("1\n2 c\n", "1 a b\n2 c\n", r"200.00 \[ 2 / 1, 2 ins, 0 del, 0 sub \]"),
        ("1 a\n2" + " b" * 20, "1 x\n2" + " b" * 20, r"4.76 \[ 1 / 21,"),
        ("1 a b\n", "1 b c\n", r"100.00 \[ 2 / 2,"),
        ("1 Please don’t café\n", "1 PLEASE don't cafe\u0301\n", r"0.00 \[ 0 / 3,"),
    ],
)
def test_wer_is_total_errors_over_total_words(run_command, tmp_path, references, hypotheses, expected):
    write_files(tmp_path, ref=references, hyp=hypotheses)
    assert re.match(f"%WER {expected}", run_command("score", tmp_path / "ref", tmp_path / "hyp"), re.DOTALL)


def test_references_without_words_have_no_wer(run_command, tmp_path):
    write_files(tmp_path, ref="1\n", hyp="1 a\n")
    assert "no words" in run_command("score", tmp_path / "ref", tmp_path / "hyp", status=1)


def test_unmeasurable_files_are_excluded_from_the_means(run_command, demo_work_directory, tmp_path):
    directory = write_files(tmp_path / "audio")
    speech = soundfile.read(
        next(iter(DataDir.read(demo_work_directory / "data/test_adult").sources().values())).location
    )[0]
    for name, samples in {"good": speech, "brief": speech[8000:11200], "silent": 0 * speech}.items():
        soundfile.write(directory / f"{name}.wav", samples, 16000)
    soundfile.write(directory / "long.wav", np.ones(601 * 8000, np.int16), 8000)
    output = run_command("quality", directory, directory)
    assert "silent: one of the two signals is digital silence" in output and "long: longer than 600 s" in output
    assert {"segsnr\t35.000", "files\t2", "failed\t2"} <= set(output.splitlines())
    run_command("quality", "--save", tmp_path / "each.tsv", directory, directory)
    rows = {row["name"]: row for row in read_tsv(tmp_path / "each.tsv")}
    assert [rows[name]["pesq"] for name in ("brief", "silent", "long")] == [""] * 3


def test_lsd_variants_have_distinct_names_and_units(run_command, tmp_path):
    samples = soundfile.read(write_noise(tmp_path / "ref.wav"))[0]
    soundfile.write(tmp_path / "test.wav", samples / 10, 16000, "FLOAT")
    output = run_command("quality", tmp_path / "ref.wav", tmp_path / "test.wav")
    measures = dict(line.split("\t") for line in output.splitlines() if line.startswith("lsd"))
    # A tenth of the amplitude is 20 dB, and 2 in log10 of the power.
    assert (float(measures["lsd"]), float(measures["lsd_full"])) == pytest.approx((20, 2), abs=0.01)


def test_extender_refuses_wrong_channel_rate_or_corrupt_model(run_command, tmp_path):
    speech, model = write_noise(tmp_path / "audio/wide.wav", 3), tmp_path / "model"
    run_command("train-extender", "--method", "dcdl", "--atoms", 20, "--channel", "telephone", model, speech.parent)
    extend = ("extend", "--method", "dcdl", "--model", model)
    narrow, output_path = write_noise(tmp_path / "narrow.wav", rate=8000), tmp_path / "out.wav"
    assert "was trained for telephone" in run_command(*extend, "--channel", "gsm", narrow, output_path, status=1)
    assert "already has a band above 4 kHz" in run_command(*extend, speech, output_path, status=1)
    (model / "extender.npz").write_bytes((model / "extender.npz").read_bytes()[:-50])
    assert "extender.npz is damaged" in run_command(*extend, narrow, output_path, status=1)
    assert not output_path.exists()
