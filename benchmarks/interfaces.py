"""Every feature through its script, its command and its Python call, on other speech than the Kaldi benchmark's.

Usage: python -m benchmarks.interfaces WORK SCRATCH [one] [usual] [tenfold]

WORK is a finished work directory of the speechocean762 recipe; nothing in it is changed. The speech is copies of its
train_child and test_adult at other speeds: one utterance; 640 to test and 1,340 to train on; or ten times those.
Extenders are trained with the demo's small settings, since their defaults cap the speech that they use.
"""

import contextlib
import io
import os
import shutil
import sys
import time
from pathlib import Path

from benchmarks.timing import time_command, write_wav_copies
from bwe.asr.decode import Recogniser
from bwe.asr.model import Model
from bwe.asr.options import SearchOptions
from bwe.audio.channels import narrowband
from bwe.audio.files import read_audio
from bwe.cli.main import run
from bwe.data import operations
from bwe.data.datadir import DataDir
from bwe.evaluate.quality import measure as measure_quality
from bwe.extend import methods
from bwe.features.mfcc import mfcc
from bwe.jobs import ALL_CORES
from bwe.voice.measure import measure
from bwe.voice.options import VoiceChange
from bwe.voice.psts import modify_speech
from tests.support.commands import ROOT

SIZES = {"one": (1, 1), "usual": (640, 1340), "tenfold": (6400, 13400)}
TRAINED = ("dcdl", "scdl", "scdl_spec", "hmm")
TEST, TRAIN, TRI1 = "data/test", "data/train", "exp/tri1/graph data/test exp/tri1"
# In the order that they need each other: the name, and a script or a command. JOBS stands for --nj.
FEATURES = {
    "narrowband": f"narrowband JOBS {TEST} nb",
    "extend net": "extend JOBS nb net",
    "extend fold": "extend JOBS --method fold nb fold",
    **{f"extend {name}": f"extend JOBS --method {name} --model extend/{name} nb {name}" for name in TRAINED},
    "quality": f"quality JOBS --pesq-files 1 {TEST} net",
    "modify": f"modify JOBS --pitch 150 {TEST} low",
    "analyze": f"analyze JOBS {TEST}",
    "import": f"import --speakers prefix --text {TEST}/text nb/wav imported",
    "copy data": f"utils/copy_data_dir.sh {TRAIN} copied",
    "features, test": f"steps/make_mfcc.sh JOBS {TEST}",
    "means, test": f"steps/compute_cmvn_stats.sh {TEST}",
    "features, train": f"steps/make_mfcc.sh JOBS {TRAIN}",
    "means, train": f"steps/compute_cmvn_stats.sh {TRAIN}",
    "validate data": f"utils/validate_data_dir.sh {TRAIN}",
    "language model": f"train-lm --order 3 lexicon.txt lm.arpa {TRAIN}/text",
    "monophones": f"steps/train_mono.sh JOBS {TRAIN} lang mono",
    "alignment": f"steps/align_si.sh JOBS {TRAIN} lang mono ali",
    "word times": f"steps/get_train_ctm.sh {TRAIN} lang ali",
    "triphones": f"steps/train_deltas.sh JOBS 1000 8000 {TRAIN} lang ali tri1",
    "LDA+MLLT": f"steps/train_lda_mllt.sh JOBS 1000 8000 {TRAIN} lang tri1 tri2",
    "SAT": f"steps/train_sat.sh JOBS 1000 8000 {TRAIN} lang tri2 tri3",
    **{
        f"train {name}": f"train-extender JOBS --method {name} --config conf/demo/{name}.conf my_{name} {TRAIN}"
        for name in (*TRAINED, "net")
    },
    "decode": f"steps/decode.sh JOBS {TRI1}/decode_test_wb",
    "decode, fMLLR": f"steps/decode_fmllr.sh JOBS exp/tri3/graph {TEST} exp/tri3/decode_test_wb",
    "warp search": f"search-voice JOBS --config conf/paper/children.conf vtln {TRI1}/decode_test_wb exp/tri1/search",
    "score": f"score {TEST} exp/tri1/decode_test_wb",
    "WER table": "wer-table . test:wb:tri1 test:wb:tri3",
    "figures": "bandwidth-figures .",
    "report": "report . run=benchmark",
}
AUDIO_TO_WER = ("features", "means", "monophones", "alignment", "triphones", "decode")


def create_corpus_call(directory, function):
    """A call that reads each recording and gives it to the function, on all cores."""
    sources = list(DataDir.read(Path(directory)).sources().values())
    return lambda: sum(1 for _ in ALL_CORES.map_items(lambda source: function(read_audio(source)[0]), sources))


def create_decoding_call():
    recogniser = Recogniser.load(Path("exp/tri1/graph"), Model.load(Path("exp/tri1/final.mdl")), SearchOptions())
    return lambda: recogniser.decode(DataDir.read(Path(TEST)), [(1 / 16, 0.0)], ALL_CORES)


# The functions of docs/python-api.md. For the other features, the Python call is `run`.
CALLS = {
    "narrowband": lambda: create_corpus_call(TEST, narrowband),
    "extend net": lambda: create_corpus_call("nb", methods.load("net").extend),
    "quality": lambda: create_corpus_call(
        TEST, lambda samples: measure_quality(samples, samples[::-1], 16000, with_pesq=False)
    ),
    "modify": lambda: create_corpus_call(TEST, lambda samples: modify_speech(samples, 16000, VoiceChange(pitch=150))),
    "analyze": lambda: create_corpus_call(TEST, lambda samples: measure(samples, 16000)),
    "features, test": lambda: create_corpus_call(TEST, lambda samples: mfcc(samples, 16000)),
    "decode": create_decoding_call,
}


def enter_new_directory(work, speech, size, directory):
    """Make a directory with the data, the lang directory and the models, and work in it."""
    for name, count in zip((TEST, TRAIN), SIZES[size]):
        speakers = operations.sample_evenly(list(speech.speakers.values()), -(-count // 20))
        utterances = [utterance for speaker_utterances in speakers for utterance in speaker_utterances]
        speech.select_utterances(utterances[:count]).write_directory(directory / name)
    for model in ("tri1", "tri3"):
        shutil.copytree(work / "exp" / model, directory / "exp" / model, ignore=shutil.ignore_patterns("*test*"))
    links = {"lang": "data/lang", "lexicon.txt": "data/local/lexicon.txt", "extend": "exp/extend"}
    for name, target in links.items():
        (directory / name).symlink_to(work / target)
    (directory / "conf").symlink_to(ROOT / "conf")
    os.chdir(directory)


def get_command_lines(feature, jobs=2):
    """Return the script's command line, or None, and the arguments of the equivalent `bwe` command."""
    first, *arguments = FEATURES[feature].replace("JOBS", f"--nj {jobs}").split()
    if not first.endswith(".sh"):
        return None, [first, *arguments]
    return [ROOT / first, *arguments], [(ROOT / first).read_text().split("exec bwe ")[1].split()[0], *arguments]


def time_script_or_command(feature, jobs=2):
    script, command = get_command_lines(feature, jobs)
    return time_command(*(script or ["bwe", *command]))


def time_call(call):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        call()
    return time.perf_counter() - start


def time_all_features(enter_directory, name, measure):
    """Each feature's figure, from a pass over all of them in a new directory, where nothing is up to date."""
    enter_directory(name)
    return [measure(feature) for feature in FEATURES]


def time_one_file(enter_directory):
    def time_python_call(feature):
        arguments = get_command_lines(feature)[1]
        seconds = time_call(lambda: run(arguments) and sys.exit(f"failed: {arguments}"))
        return time_call(CALLS[feature]()) if feature in CALLS else seconds

    time_all_features(enter_directory, "warm", time_python_call)
    scripts = time_all_features(enter_directory, "script", lambda feature: time_script_or_command(feature)[0])
    commands = time_all_features(
        enter_directory, "command", lambda feature: time_command("bwe", *get_command_lines(feature)[1])[0]
    )
    print(f"bwe --help: {time_command('bwe', '--help')[0]:.2f} s")
    print(f"{'one file, s':20}{'script':>9}{'command':>9}{'Python':>9}")
    for feature, script, command, call in zip(
        FEATURES, scripts, commands, time_all_features(enter_directory, "python", time_python_call)
    ):
        print(f"{feature:20}{f'{script:.2f}' if get_command_lines(feature)[0] else '':>9}{command:9.2f}{call:9.3f}")


def time_usual_size(enter_directory):
    times = [
        time_all_features(
            enter_directory, f"nj{jobs}", lambda feature, jobs=jobs: time_script_or_command(feature, jobs)[0]
        )
        for jobs in (1, 2)
    ]
    rows = list(zip(FEATURES, *times))
    print(f"{'usual size, s':20}{'--nj 1':>9}{'--nj 2':>9}{'ratio':>9}")
    chain = [row[1:] for row in rows if row[0].startswith(AUDIO_TO_WER) and row[0] != "decode, fMLLR"]
    for feature, single, double in [*rows, ("audio to WER", *map(sum, zip(*chain))), ("all", *map(sum, times))]:
        print(f"{feature:20}{single:9.1f}{double:9.1f}{single / double:9.2f}")


def time_tenfold_size(enter_directory):
    enter_directory("all")
    print(f"{'ten times the size':20}{'s':>9}{'MB':>9}{'Python':>9}")
    for feature in FEATURES:
        seconds, peak = time_script_or_command(feature)
        call = f"{time_call(CALLS[feature]()):9.1f}" if feature in CALLS else ""
        print(f"{feature:20}{seconds:9.1f}{peak:9.0f}{call}", flush=True)


def main(work, scratch, sizes):
    if not (scratch / "speech/utt2spk").exists():
        parts = [DataDir.read(work / "data" / name, ["wav.scp", "text"]) for name in ("train_child", "test_adult")]
        operations.combine_data_dirs(parts).write_directory(scratch / "unseen")
        write_wav_copies(scratch / "unseen", scratch / "speech", 25)
        os.sync()
    speech = DataDir.read(scratch / "speech")
    for size in sizes:
        shutil.rmtree(scratch / size, ignore_errors=True)
        {"one": time_one_file, "usual": time_usual_size, "tenfold": time_tenfold_size}[size](
            lambda name, size=size: enter_new_directory(work, speech, size, scratch / size / name)
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:] or SIZES)
