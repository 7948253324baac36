"""The WER of test_child with and without a second of zeros at each end, at 16 and 8 kHz.

Usage: python -m benchmarks.padding WORK SCRATCH

WORK is a recipe's work directory after stage 5, and is only read. SCRATCH receives the copies and the hypotheses.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from bwe.audio.files import read_audio, write_audio
from bwe.data.datadir import DataDir
from bwe.runtime.artifacts import MODEL_FILE, WEIGHTS_FILE

CONF_DIRECTORY = Path(__file__).resolve().parents[1] / "conf"


def run_bwe(*arguments):
    return subprocess.run(["bwe", *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True).stdout


def write_padded_copy(data_directory, output_directory, padding_seconds):
    data = DataDir.read(data_directory)
    paths = {utterance: output_directory / "audio" / f"{index}.wav" for index, utterance in enumerate(data.utterances)}
    for utterance, source in data.sources().items():
        samples, sample_rate = read_audio(source)
        write_audio(paths[utterance], [np.pad(samples, padding_seconds * sample_rate)], sample_rate)
    (output_directory / "wav.scp").write_text("".join(f"{utterance} {path}\n" for utterance, path in paths.items()))
    for name in ("text", "utt2spk"):
        shutil.copyfile(data_directory / name, output_directory / name)


def measure_wer(model_directory, data_directory):
    run_bwe("make-mfcc", "--config", CONF_DIRECTORY / "mfcc.conf", data_directory)
    run_bwe("compute-cmvn-stats", data_directory)
    decode_directory = data_directory / "decode"
    options = ("--model", model_directory / MODEL_FILE, "--config", model_directory / WEIGHTS_FILE)
    run_bwe("decode", *options, model_directory / "graph", data_directory, decode_directory)
    (wer_file,) = decode_directory.glob("wer_[0-9]*")
    return wer_file.read_text().split()[1]


def main(work_directory, scratch_directory):
    for label, suffix in (("16 kHz", ""), ("8 kHz", "_nb")):
        for condition, padding_seconds in (("unpadded", 0), ("padded", 1)):
            data_directory = scratch_directory / f"{condition}{suffix}"
            write_padded_copy(work_directory / f"data/test_child{suffix}", data_directory, padding_seconds)
            wer = measure_wer(work_directory / f"exp/tri1{suffix}", data_directory)
            print(f"{label}\t{condition}\t{wer}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
