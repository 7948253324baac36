"""Kaldi's text filters. Each reads a file or standard input, and prints lines in the order of the input."""

import random
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated

from bwe.data.arpa import SENTENCE_END, SENTENCE_START
from bwe.data.tables import invert_table, read_table
from bwe.errors import InputError, check_input, log_item_warning
from bwe.runtime.options import BARE
from bwe.runtime.text import read_all_lines, read_lines

STANDARD_INPUT = Path("/dev/stdin")
EPSILON_SYMBOL = "<eps>"
BACKOFF_SYMBOL = "#0"
# The fields of an arc in OpenFst's text format.
INPUT_LABEL_FIELD = 2
LABEL_FIELDS = slice(2, 4)

InputFile = Annotated[Path, "input file (default: standard input)"]
FieldRange = Annotated[str, "fields to convert, from 1: 2, 2-, 1-3 or -3; also -f (default: all)"]
SymbolTable = Annotated[Path, "file of 'symbol id' lines, such as words.txt"]


def print_spk2utt(utt2spk: InputFile = STANDARD_INPUT) -> None:
    """Convert 'utterance speaker' lines to 'speaker utterance ...' lines."""
    speakers: dict[str, str] = {}
    for location, fields in _read_fields(utt2spk):
        check_input(
            len(fields) == 2, f"{location}: expected an utterance id and a speaker id, not {len(fields)} fields"
        )
        utterance, speaker = fields
        check_input(speakers.setdefault(utterance, speaker) == speaker, f"{location}: '{utterance}' has two speakers")
    _print_lines(f"{speaker} {utterances}" for speaker, utterances in invert_table(speakers).items())


def print_utt2spk(spk2utt: InputFile = STANDARD_INPUT) -> None:
    """Convert 'speaker utterance ...' lines to 'utterance speaker' lines."""
    for location, (speaker, *utterances) in _read_fields(spk2utt):
        check_input(utterances, f"{location}: '{speaker}' has no utterances; complete or remove the line")
        _print_lines(f"{utterance} {speaker}" for utterance in utterances)


def filter_lines(
    id_list: Annotated[Path, "file whose first field is an id; - is standard input"],
    input_file: InputFile = STANDARD_INPUT,
    *,
    exclude: Annotated[bool, "print the lines whose id is not listed", BARE] = False,
    field: Annotated[int, "the field of the input that holds the id, from 1; also -f"] = 1,
) -> None:
    """Print the lines whose id is in ID-LIST."""
    check_input(field >= 1, f"-f counts from 1, so it cannot be {field}")
    check_input(
        {_resolve_input(id_list), _resolve_input(input_file)} != {STANDARD_INPUT},
        "ID-LIST and INPUT-FILE are both standard input; name a file for one",
    )
    listed_ids = {fields[0] for _, fields in _read_fields(id_list)}
    for line_number, line in read_lines(_resolve_input(input_file), strip=False):
        fields = line.split(maxsplit=field)
        check_input(len(fields) >= field, f"{input_file}:{line_number}: the line has no field {field}; check -f")
        if (fields[field - 1] in listed_ids) != exclude:
            print(line)


def shuffle_lines(input_file: InputFile = STANDARD_INPUT, *, srand: Annotated[int, "random seed"] = 0) -> None:
    """Print the lines in a random order that depends only on the seed. The order differs from Kaldi's."""
    lines = [line for _, line in read_lines(_resolve_input(input_file), strip=False)]
    random.Random(srand).shuffle(lines)
    _print_lines(lines)


def apply_map(
    map_file: Annotated[Path, "file of 'key value ...' lines"],
    input_file: InputFile = STANDARD_INPUT,
    *,
    field: FieldRange = "",
    permissive: Annotated[bool, "keep a field that the map lacks, with a warning", BARE] = False,
) -> None:
    """Replace fields by their values in MAP-FILE."""
    _convert_fields(input_file, field, read_table(map_file), map_file, str if permissive else None)


def encode_symbols(
    symbol_table: SymbolTable,
    input_file: InputFile = STANDARD_INPUT,
    *,
    field: FieldRange = "",
    map_oov: Annotated[str, "symbol or id that replaces symbols that the table lacks"] = "",
) -> None:
    """Replace symbols by their ids."""
    ids = read_table(symbol_table, _parse_symbol_id)
    check_input(not map_oov or map_oov.isdecimal() or map_oov in ids, f"--map-oov: {symbol_table} lacks '{map_oov}'")
    oov_id = map_oov if map_oov.isdecimal() else ids.get(map_oov)
    _convert_fields(input_file, field, ids, symbol_table, (lambda _: oov_id) if oov_id else None)


def decode_symbols(
    symbol_table: SymbolTable, input_file: InputFile = STANDARD_INPUT, *, field: FieldRange = ""
) -> None:
    """Replace ids by their symbols."""
    symbols = {symbol_id: symbol for symbol, symbol_id in read_table(symbol_table, _parse_symbol_id).items()}
    _convert_fields(input_file, field, symbols, symbol_table, None)


def label_backoff_arcs(input_file: InputFile = STANDARD_INPUT) -> None:
    """Replace the input label <eps> by #0 in a text FST."""
    for location, fields in _read_fields(input_file):
        check_input(BACKOFF_SYMBOL not in fields, f"{location}: the FST already has {BACKOFF_SYMBOL}; omit this filter")
        if fields[INPUT_LABEL_FIELD : INPUT_LABEL_FIELD + 1] == [EPSILON_SYMBOL]:
            fields[INPUT_LABEL_FIELD] = BACKOFF_SYMBOL
        print(*fields, sep="\t")


def remove_sentence_labels(input_file: InputFile = STANDARD_INPUT) -> None:
    """Replace the labels <s> and </s> by <eps> in a text FST."""
    for _, fields in _read_fields(input_file):
        print(*(EPSILON_SYMBOL if item in (SENTENCE_START, SENTENCE_END) else item for item in fields), sep="\t")


def remove_oov_arcs(word_list: Annotated[Path, "file of words"], input_file: InputFile = STANDARD_INPUT) -> None:
    """Remove the arcs of a text FST whose input or output label is in WORD-LIST."""
    words = {fields[0] for _, fields in _read_fields(word_list)}
    _print_lines("\t".join(fields) for _, fields in _read_fields(input_file) if words.isdisjoint(fields[LABEL_FIELDS]))


def _convert_fields(
    input_file: Path,
    field_range: str,
    table: Mapping[str, str],
    table_path: Path,
    convert_missing: Callable[[str], str] | None,
) -> None:
    """Print each line with the selected fields mapped. Without `convert_missing`, a missing key is an error."""
    selection = _parse_field_range(field_range)
    missing_keys: set[str] = set()
    for line_number, line in enumerate(read_all_lines(_resolve_input(input_file)), 1):
        fields = line.split()
        for index in range(len(fields))[selection]:
            key = fields[index]
            if key in table:
                fields[index] = table[key]
            elif convert_missing:
                missing_keys.add(key)
                fields[index] = convert_missing(key)
            else:
                raise InputError(f"{input_file}:{line_number}: {table_path} lacks '{key}' of field {index + 1}")
        print(" ".join(fields))
    log_item_warning(f"fields that {table_path} lacks", missing_keys)


def _parse_field_range(text: str) -> slice:
    match = re.fullmatch(r"([1-9]\d*)?(?:([-:])([1-9]\d*)?)?", text)
    if not match:
        raise InputError(f"-f takes fields that count from 1, such as 2, 2- or 1-3, not '{text}'")
    first_field, separator, last_field = match.groups()
    last_field = last_field if separator else first_field
    return slice(int(first_field or 1) - 1, int(last_field) if last_field else None)


def _parse_symbol_id(value: str) -> str:
    check_input(value.isdecimal(), f"needs one whole number, not '{value}'; specify a symbol table")
    return str(int(value))


def _resolve_input(path: Path) -> Path:
    return STANDARD_INPUT if str(path) == "-" else path


def _read_fields(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield FILE:LINE and the fields of each line that is not blank."""
    for line_number, line in read_lines(_resolve_input(path)):
        yield f"{path}:{line_number}", line.split()


def _print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)
