"""What the benchmarks share: timing a command, and making a corpus larger."""

import subprocess
import tempfile
import time

from bwe.audio.files import read_audio, write_audio
from bwe.audio.resampling import resample_audio
from bwe.data.datadir import DataDir
from bwe.data.tables import write_table
from tests.support.commands import ENV


def time_command(*command, cwd=None):
    """Return wall-clock seconds and peak MB, by GNU time: a direct child would inherit this process's peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        arguments = ["time", "--format=%M", f"--output={report.name}", *map(str, command)]
        start = time.perf_counter()
        subprocess.run(arguments, cwd=cwd, env=ENV, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start, int(report.read()) / 1024


def write_wav_copies(input_directory, output_directory, copy_count):
    """A data directory of WAV files. Each copy after the first is a new speaker, at another speed."""
    data, tables = DataDir.read(input_directory), {"wav.scp": {}, "text": {}, "utt2spk": {}}
    for utterance, source in data.sources().items():
        samples, sample_rate = read_audio(source)
        for copy_index in range(copy_count):
            prefix, speed = (
                (f"c{copy_index}-" if copy_count > 1 else ""),
                1 + 0.02 * ((copy_index + 1) // 2) * (-1) ** copy_index,
            )
            name, path = prefix + utterance, output_directory / "wav" / f"{prefix}{utterance}.wav"
            write_audio(path, [resample_audio(samples, round(sample_rate * speed), sample_rate)], sample_rate)
            cells = (str(path), data.get_table("text")[utterance], prefix + data.get_speaker(utterance))
            for table, cell in zip(tables.values(), cells):
                table[name] = cell
    for name, table in tables.items():
        write_table(output_directory / name, table)
