"""The commands `make-mfcc` and `compute-cmvn-stats`."""

import zlib
from pathlib import Path
from typing import Annotated

from bwe.audio.options import AudioChannel
from bwe.data.datadir import AUDIO_TABLES, DataDir, split_scp_entry
from bwe.data.tables import Table, write_table
from bwe.features.options import MAX_FRAMES, WARP_TABLES, MfccOptions
from bwe.jobs import Jobs
from bwe.runtime.staging import hash_path
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import declare_step

CHECKSUM_BLOCK_BYTES = 1 << 20

DataDirectory = Annotated[Path, "data directory"]
LogDirectory = Annotated[Path | None, "directory for the log (default: DATA-DIRECTORY/log)"]
ArchiveDirectory = Annotated[Path | None, "directory for the archive (default: DATA-DIRECTORY/data)"]


@declare_step
def make_mfcc(
    data_directory: DataDirectory,
    log_directory: LogDirectory = None,
    archive_directory: ArchiveDirectory = None,
    *,
    compress: Annotated[bool, "store one byte per value, as Kaldi does by default"] = False,
    allow_long: Annotated[bool, f"accept utterances over {MAX_FRAMES} frames, which bwe cannot decode"] = False,
    audio_channel: AudioChannel = None,
    options: MfccOptions,
    jobs: Jobs,
) -> StepResult:
    """Compute MFCCs, and write feats.scp.

    They follow HTK, not Kaldi. --mfcc-config is the same as --config, and conf/mfcc.conf is its default.
    A spk2warp or utt2warp table in the data directory gives VTLN warps; if both exist, they must agree.
    """
    data = DataDir.read(data_directory, (*AUDIO_TABLES, *WARP_TABLES))
    final_directory = (archive_directory or data_directory / "data").resolve()

    def write_outputs(output: StepOutput) -> str:
        from bwe.features.extract import extract_mfcc

        staged_archive = output.get_staging_directory(final_directory) / "raw_mfcc.ark"
        final_archive = final_directory / staged_archive.name
        tables = extract_mfcc(data, options, staged_archive, final_archive, compress, audio_channel, jobs, allow_long)
        tables["feats.scp"] = _rename_by_content(staged_archive, tables["feats.scp"], final_directory, data_directory)
        for table_name, table in tables.items():
            write_table(output.directory / table_name, table)
        return f"{data_directory}: MFCCs of {len(tables['feats.scp'])} of {len(data.utterances)} utterances"

    inputs = [data.compute_fingerprint(), str(final_directory)]
    settings = (options, compress, audio_channel, allow_long)
    return run_cached_step(
        write_outputs, data_directory, "make_mfcc", inputs, settings, log_directory, displaced_names=["cmvn.scp"]
    )


@declare_step
def compute_cmvn_stats(
    data_directory: DataDirectory, log_directory: LogDirectory = None, archive_directory: ArchiveDirectory = None
) -> StepResult:
    """Compute each speaker's feature statistics, and write cmvn.scp.

    Frames of digital silence, such as zero padding or a muted line, are left out of the statistics.
    """
    data = DataDir.read(data_directory, ["feats.scp"])
    final_directory = (archive_directory or data_directory / "data").resolve()

    def write_outputs(output: StepOutput) -> str:
        from bwe.features.archive import write_archive
        from bwe.features.normalise import compute_speaker_statistics

        staged_archive = output.get_staging_directory(final_directory) / "cmvn.ark"
        scp = write_archive(staged_archive, final_directory / staged_archive.name, compute_speaker_statistics(data))
        scp = _rename_by_content(staged_archive, scp, final_directory, data_directory)
        write_table(output.directory / "cmvn.scp", scp)
        return f"{data_directory}: statistics of {len(scp)} speakers"

    inputs = [data.compute_fingerprint(), str(final_directory)]
    return run_cached_step(write_outputs, data_directory, "cmvn", inputs, log_directory=log_directory)


def _rename_by_content(staged_archive: Path, scp: Table, final_directory: Path, data_directory: Path) -> Table:
    """Put a checksum of an archive and its settings into their names, and return `scp` with the new name.

    An older copy of the scp table then cannot point into other features, and equal features keep their name.
    """
    staged_paths = sorted(staged_archive.parent.glob(f"{staged_archive.name}*"))
    checksum = 0
    for path in staged_paths:
        with path.open("rb") as file:
            while block := file.read(CHECKSUM_BLOCK_BYTES):
                checksum = zlib.crc32(block, checksum)
    archive_name = f"{staged_archive.stem}.{hash_path(data_directory)}.{checksum:08x}.ark"
    for path in staged_paths:
        path.rename(path.with_name(path.name.replace(staged_archive.name, archive_name)))
    final_archive = final_directory / archive_name
    return {key: f"{final_archive}:{split_scp_entry(entry)[1]}" for key, entry in scp.items()}
