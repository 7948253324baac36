"""Steps that validate, repair, subset, split and copy data directories."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from bwe.data import operations
from bwe.data.datadir import TABLE_FORMATS, DataDir, KeyKind, list_all_tables, list_side_tables
from bwe.data.operations import Affixes, SubsetRule
from bwe.data.side_files import SideFiles, log_omitted_files
from bwe.data.tables import read_table
from bwe.errors import InputError, check_input, format_truncated_list
from bwe.runtime.options import BARE
from bwe.runtime.step_cache import StepOutput, StepResult, require_distinct, run_cached_step, run_editing_step
from bwe.runtime.step_functions import StrPath, declare_step

log = logging.getLogger(__name__)

InputDataDir = Annotated[Path, "data directory"]
OutputDataDir = Annotated[Path, "data directory to create"]
ExtraFiles = Annotated[tuple[str, ...], "names of further tables that are keyed by utterance"]

SPLIT_SUFFIXES = {"speaker": "", "utterance": "utt", "recording": "reco"}


@declare_step
def validate_data_dir(
    data_dir: InputDataDir,
    *,
    no_feats: Annotated[bool, "do not require feats.scp", BARE] = False,
    no_text: Annotated[bool, "do not require text", BARE] = False,
    no_wav: Annotated[bool, "do not require wav.scp", BARE] = False,
    no_spk_sort: Annotated[bool, "do not require utt2spk to be in speaker order", BARE] = False,
) -> DataDir:
    """Check a data directory, changing nothing."""
    data = DataDir.read(data_dir)
    is_optional = {"wav.scp": no_wav, "text": no_text, "feats.scp": no_feats}
    required_tables = [name for name in is_optional if not is_optional[name]]
    operations.validate_tables(data, required_tables, require_speaker_order=not no_spk_sort)
    log.info("%s is valid", data.format_summary())
    return data


@declare_step
def fix_data_dir(data_dir: InputDataDir, *, utt_extra_files: ExtraFiles = ()) -> StepResult:
    """Sort a data directory and keep the utterances that every table has.

    The files that change are first moved to DATA-DIR/.backup.
    """
    # A file with any other name is edited only on request.
    data = DataDir.read(data_dir, (*TABLE_FORMATS, *list_side_tables(data_dir), *_check_file_names(utt_extra_files)))
    repaired_data, dropped_by_table = operations.drop_incomplete_utterances(data)

    def write_outputs(output: StepOutput) -> str:
        repaired_data.write_directory(output.directory)
        for name, utterances in dropped_by_table.items():
            _log_dropped_keys(f"utterances that {name} lacks", utterances)
        for name, keys in operations.find_unreferenced_keys(data).items():
            _log_dropped_keys(f"lines of {name} that utt2spk does not cover", keys)
        return repaired_data.format_summary()

    return run_editing_step(write_outputs, data_dir, "fix")


@declare_step
def subset_data_dir(
    source: InputDataDir,
    count: Annotated[
        str | int | os.PathLike[str] | None, "number of utterances; omit it with --spk-list or --utt-list"
    ] = None,
    destination: Annotated[Path | None, "data directory to create"] = None,
    *,
    speakers: Annotated[bool, "select whole speakers until there are at least COUNT utterances", BARE] = False,
    shortest: Annotated[bool, "select the shortest utterances", BARE] = False,
    first: Annotated[bool, "select the first utterances", BARE] = False,
    last: Annotated[bool, "select the last utterances", BARE] = False,
    per_spk: Annotated[bool, "select COUNT utterances of each speaker", BARE] = False,
    spk_list: Annotated[Path | None, "select the speakers listed in this file"] = None,
    utt_list: Annotated[Path | None, "select the utterances listed in this file"] = None,
) -> StepResult:
    """Copy part of a data directory; evenly spaced utterances by default.

    As in Kaldi, the arguments are SOURCE COUNT DESTINATION, or SOURCE DESTINATION with --spk-list or --utt-list.
    """
    rule_flags: dict[SubsetRule, bool] = {
        "speakers": speakers,
        "shortest": shortest,
        "first": first,
        "last": last,
        "per_speaker": per_spk,
    }
    rules = [rule for rule, is_set in rule_flags.items() if is_set]
    list_paths = [path for path in (spk_list, utt_list) if path]
    check_input(
        len(rules) + len(list_paths) <= 1,
        "specify at most one of --speakers, --shortest, --first, --last, --per-spk, --spk-list and --utt-list",
    )
    data = read_all_tables(source)
    if list_paths:
        # In this form, the second positional argument is the destination.
        if destination is None and isinstance(count, str | os.PathLike):
            destination = Path(count)
        elif destination is None or count is not None:
            raise InputError("with --spk-list or --utt-list, give only SOURCE and DESTINATION")
        utterances = _select_listed_utterances(data, list_paths[0], lists_speakers=spk_list is not None)
    else:
        if destination is None or not str(count).isdecimal() or int(str(count)) == 0:
            raise InputError("specify SOURCE, a number of utterances above 0, and DESTINATION")
        utterances = operations.choose_utterances(data, int(str(count)), rules[0] if rules else "evenly_spaced")
    subset = data.select_utterances(utterances)
    side_files = SideFiles.read_directory(source).select_recordings(subset)
    return write_copy(subset, side_files, destination, source)


@declare_step
def split_data(
    data_dir: InputDataDir,
    part_count: Annotated[int, "number of parts"],
    *,
    per_utt: Annotated[bool, "allow a speaker to span parts; writes to splitNutt", BARE] = False,
    per_reco: Annotated[bool, "keep recordings whole instead of speakers; writes to splitNreco", BARE] = False,
) -> StepResult:
    """Divide a data directory into DATA-DIR/splitN/1 to DATA-DIR/splitN/N, keeping each speaker whole.

    The parts are for your own scripts: --nj needs none.
    """
    check_input(not (per_utt and per_reco), "specify at most one of --per-utt and --per-reco")
    key_kind: KeyKind = "utterance" if per_utt else "recording" if per_reco else "speaker"
    output_directory = data_dir / f"split{part_count}{SPLIT_SUFFIXES[key_kind]}"
    data = read_all_tables(data_dir)
    side_files = SideFiles.read_directory(data_dir)
    parts = operations.split_utterances(data, part_count, key_kind)

    def write_outputs(output: StepOutput) -> str:
        for number, utterances in enumerate(parts, 1):
            part = data.select_utterances(utterances)
            part.write_directory(output.directory / str(number))
            side_files.select_recordings(part).write_directory(output.directory / str(number))
        return f"{output_directory}: {part_count} parts of {min(map(len, parts))} to {max(map(len, parts))} utterances"

    result = run_cached_step(write_outputs, output_directory, "split", [data.compute_fingerprint(), repr(side_files)])
    log_omitted_files(data_dir, output_directory / "1")
    return result


@declare_step
def copy_data_dir(
    source: InputDataDir,
    destination: OutputDataDir,
    *,
    spk_prefix: Annotated[str, "text before each speaker id"] = "",
    utt_prefix: Annotated[str, "text before each utterance id"] = "",
    spk_suffix: Annotated[str, "text after each speaker id"] = "",
    utt_suffix: Annotated[str, "text after each utterance id"] = "",
) -> StepResult:
    """Copy a data directory's tables, optionally with new ids."""
    data = read_all_tables(source)
    renamed_data = operations.rename_ids(data, Affixes(utt_prefix, utt_suffix), Affixes(spk_prefix, spk_suffix))
    side_files = SideFiles.read_directory(source)
    if data.tables.keys().isdisjoint(("segments", "reco2file_and_channel")):  # then stm is keyed by utterance id
        side_files = side_files.rename_recordings(utt_prefix, utt_suffix)
    return write_copy(renamed_data, side_files, destination, source)


def write_data_dir(
    data: DataDir, destination: StrPath, *sources: StrPath, side_files: SideFiles | None = None
) -> StepResult:
    """Write `data` as a cached step. `destination` must differ from `sources`, the directories that it derives from."""
    output_directory = Path(destination)
    require_distinct(output_directory, *map(Path, sources))

    def write_outputs(output: StepOutput) -> str:
        data.write_directory(output.directory)
        if side_files:
            side_files.write_directory(output.directory)
        return DataDir(output_directory, data.tables).format_summary()

    inputs = [data.compute_fingerprint(), repr(side_files)]
    return run_cached_step(write_outputs, output_directory, "data", inputs, displaced_names=TABLE_FORMATS)


def read_all_tables(directory: Path, extra_files: Sequence[str] = ()) -> DataDir:
    """Read every table of a data directory. `extra_files` names tables that may not cover every utterance."""
    return DataDir.read(directory, (*list_all_tables(directory), *_check_file_names(extra_files)))


def _check_file_names(names: Sequence[str]) -> Sequence[str]:
    for name in names:
        check_input(
            Path(name).name == name, f"the extra file '{name}' must be a name in the data directory, not a path"
        )
    return names


def _select_listed_utterances(data: DataDir, list_path: Path, lists_speakers: bool) -> list[str]:
    listed_ids = read_table(list_path)
    if lists_speakers:
        utterances = [utterance for utterance in data.utterances if data.get_speaker(utterance) in listed_ids]
    else:
        utterances = [utterance for utterance in data.utterances if utterance in listed_ids]
    check_input(utterances, f"no id in {list_path} occurs in {data.path}; check the ids")
    return utterances


def write_copy(data: DataDir, side_files: SideFiles, destination: Path, *sources: Path) -> StepResult:
    """Call `write_data_dir`, and warn about the files of `sources` that were not copied."""
    result = write_data_dir(data, destination, *sources, side_files=side_files)
    for source in sources:
        log_omitted_files(source, destination)
    return result


def _log_dropped_keys(description: str, keys: list[str]) -> None:
    if keys:
        log.warning("dropped %d %s: %s", len(keys), description, format_truncated_list(keys))
        log.debug("dropped: %s", " ".join(keys))
