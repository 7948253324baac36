"""Commands that decode."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from bwe.asr.options import DecodeOptions, FmllrOptions
from bwe.data.datadir import AUDIO_TABLES, FEATURE_TABLES, DataDir
from bwe.data.tables import write_table
from bwe.data.walking import walk_files
from bwe.errors import check_input, format_truncated_list
from bwe.jobs import Jobs
from bwe.runtime.artifacts import (
    GRAPH_FILE,
    HYPOTHESES_FILE,
    LANG_FILE,
    MODEL_FILE,
    NONFINAL_FILE,
    TRANSFORM_FILE,
    UNADAPTED_MODEL_FILE,
)
from bwe.runtime.fingerprints import create_volatile_fingerprint
from bwe.runtime.step_cache import OutputWriter, StepOutput, StepResult, require_distinct, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.text import write_lines

if TYPE_CHECKING:
    from bwe.asr.decode import Hypotheses, Recogniser

GraphDir = Annotated[Path, "graph directory"]
FeatureDataDir = Annotated[Path, "data directory with features"]
DecodeDir = Annotated[Path, "output directory, inside the model directory"]
SkipScoring = Annotated[bool, "do not compute the WER"]

# decode-hf has no weights to put in the name.
PRETRAINED_WER_FILE = "wer"
# It matches wer_*, so that `grep WER DIR/wer_*` has two files and prints their names, which identify the system.
SPEAKER_ERRORS_FILE = "wer_per_spk"


@declare_step
def decode_data(
    graph_dir: GraphDir,
    data: FeatureDataDir,
    decode_dir: DecodeDir,
    *,
    model: Annotated[Path | None, "model file (default: final.mdl in the parent of DECODE-DIR)"] = None,
    transform_dir: Annotated[Path | None, "directory with the speakers' fMLLR transforms"] = None,
    skip_scoring: SkipScoring = False,
    options: DecodeOptions,
    jobs: Jobs,
) -> StepResult:
    """Find the best word sequence of each utterance; write hyp.txt, wer_* and nonfinal.txt.

    No lattices are stored: 1/acwt is the final language-model weight. `bwe tune-weights` chooses it on a
    development set, and writes a file for --config.
    """
    test_data = _read_test_data(data, FEATURE_TABLES, skip_scoring)
    model_dir = get_model_directory(decode_dir)
    inputs = list_decoding_inputs(graph_dir, test_data, model_dir)
    if model:
        inputs.append(model)
    if transform_dir:
        inputs.append(transform_dir / TRANSFORM_FILE)

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.acoustic_model import get_unadapted_model_path, load_acoustic_model
        from bwe.asr.decode import Recogniser
        from bwe.asr.gmm.adaptation import load_transforms

        default_model_path = model_dir / MODEL_FILE if transform_dir else get_unadapted_model_path(model_dir)
        acoustic_model = load_acoustic_model(model or default_model_path)
        transforms = None
        if transform_dir:
            transforms = load_transforms(transform_dir)
            dimension = acoustic_model.pipeline.output_dimension
            for speaker in test_data.speakers:
                check_input(
                    len(transforms.get(speaker, ())) == dimension,
                    f"{transform_dir} has no transform of dimension {dimension} for speaker '{speaker}'; "
                    "run steps/decode_fmllr.sh with this model",
                )
        recogniser = Recogniser.load(graph_dir, acoustic_model, options)
        (hypotheses,) = recogniser.decode(test_data, [options.weights], jobs, transforms)
        return _write_decode_results(output, decode_dir, test_data, recogniser, hypotheses, options.wer_file)

    return _run_decode_step(write_outputs, decode_dir, inputs, options)


@declare_step
def decode_fmllr(
    graph_dir: GraphDir,
    data: FeatureDataDir,
    decode_dir: DecodeDir,
    *,
    skip_scoring: SkipScoring = False,
    options: FmllrOptions,
    jobs: Jobs,
) -> StepResult:
    """Decode with an fMLLR transform for each speaker, estimated from earlier passes' hypotheses."""
    test_data = _read_test_data(data, FEATURE_TABLES, skip_scoring)
    model_dir = get_model_directory(decode_dir)

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.decode import Recogniser
        from bwe.asr.gmm.adaptation import adapt_unsupervised, save_transforms
        from bwe.asr.model import Model, load_unadapted_model

        recogniser = Recogniser.load(graph_dir, Model.load(model_dir / MODEL_FILE), options)
        unadapted_model = load_unadapted_model(model_dir)
        transforms = adapt_unsupervised(recogniser, unadapted_model, test_data, options, output.directory, jobs)
        (hypotheses,) = recogniser.decode(test_data, [options.weights], jobs, transforms)
        save_transforms(output.directory, transforms)
        return _write_decode_results(output, decode_dir, test_data, recogniser, hypotheses, options.wer_file)

    return _run_decode_step(write_outputs, decode_dir, list_decoding_inputs(graph_dir, test_data, model_dir), options)


@declare_step
def decode_hf(
    model: Annotated[str, "name on huggingface.co, or a directory"],
    data: Annotated[Path, "data directory"],
    decode_dir: Annotated[Path, "output directory"],
) -> StepResult:
    """Decode with a pretrained model through transformers, as a cross-check.

    A model that is specified by name cannot be fingerprinted, so its results are never cached.
    """
    test_data = _read_test_data(data, AUDIO_TABLES)
    model_dir = Path(model)
    require_distinct(decode_dir, model_dir)
    inputs: list[Path | str] = [test_data.compute_fingerprint()]
    if model_dir.is_dir():
        model_files = _list_model_files(model_dir)
        inputs += [*model_files, *map(str, model_files)]  # their contents and their names
    else:
        inputs.append(create_volatile_fingerprint())

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.pretrained import transcribe_utterances
        from bwe.data.normalisation import choose_normaliser, normalise_text

        texts = transcribe_utterances(model, test_data.sources())
        normaliser = choose_normaliser(test_data.tables.get("text", {}).values())
        words = {utterance: normalise_text(text, normaliser) for utterance, text in texts.items()}
        return _write_hypotheses(output, decode_dir, test_data, words, PRETRAINED_WER_FILE)

    return _run_decode_step(write_outputs, decode_dir, inputs, model)


def list_decoding_inputs(graph_dir: Path, data: DataDir, model_dir: Path) -> list[Path | str]:
    """Return the step cache's inputs for decoding `data`."""
    graph_files = [graph_dir / GRAPH_FILE, graph_dir / LANG_FILE]
    model_files = [model_dir / MODEL_FILE, model_dir / UNADAPTED_MODEL_FILE]
    return [data.compute_fingerprint(), *graph_files, *model_files]


def get_model_directory(decode_dir: Path) -> Path:
    return decode_dir.absolute().parent


def _read_test_data(data_dir: Path, tables: Sequence[str], skip_scoring: bool = False) -> DataDir:
    data = DataDir.read(data_dir, tables if skip_scoring else (*tables, "text"))
    if "text" in data.tables:
        data.get_complete_table("text")  # raises before decoding if an utterance has no reference
    return data


def _run_decode_step(
    write_outputs: OutputWriter, decode_dir: Path, inputs: list[Path | str], settings: object
) -> StepResult:
    # An earlier decode may have written these, and this one might not overwrite them.
    stale_names = [PRETRAINED_WER_FILE, NONFINAL_FILE, TRANSFORM_FILE]
    stale_names += [path.name for path in decode_dir.glob("wer_*") if path.is_file()]
    return run_cached_step(write_outputs, decode_dir, "decode", inputs, settings, displaced_names=stale_names)


def _write_decode_results(
    output: StepOutput,
    decode_dir: Path,
    data: DataDir,
    recogniser: "Recogniser",
    hypotheses: "Hypotheses",
    wer_file: str,
) -> str:
    """Write the hypotheses, the WER and the utterances that reached no final state. Returns the summary."""
    from bwe.asr.decode import list_nonfinal

    summary = _write_hypotheses(output, decode_dir, data, recogniser.spell(hypotheses), wer_file)
    nonfinal_utterances = list_nonfinal(hypotheses)
    write_lines(output.directory / NONFINAL_FILE, nonfinal_utterances)
    if nonfinal_utterances:
        summary += (
            f"\n{len(nonfinal_utterances)} of {len(data.utterances)} utterances reached no final state, "
            "so their hypotheses are partial "
            f"({format_truncated_list(nonfinal_utterances)}); see {NONFINAL_FILE}, "
            "and try a larger --beam or --max-active"
        )
    return summary


def _write_hypotheses(
    output: StepOutput, decode_dir: Path, data: DataDir, hypotheses: Mapping[str, Sequence[str]], wer_file: str
) -> str:
    """Write hyp.txt and, if `data` has text, Kaldi's %WER lines and each speaker's counts. Returns the summary."""
    from bwe.evaluate.wer import get_references, score

    write_table(
        output.directory / HYPOTHESES_FILE, {utterance: " ".join(words) for utterance, words in hypotheses.items()}
    )
    if "text" not in data.tables:
        return f"{decode_dir}: {len(hypotheses)} utterances decoded"
    result = score(get_references(data), hypotheses)
    wer_lines = result.format_lines()
    speaker_lines = ["speaker words sub del ins"]
    for speaker, utterances in data.speakers.items():
        speaker_lines.append(" ".join(map(str, [speaker, *result.select_utterances(utterances).counts.sum(axis=0)])))
    write_lines(output.directory / SPEAKER_ERRORS_FILE, speaker_lines)
    write_lines(output.directory / wer_file, wer_lines)
    return f"{wer_lines[0]} {decode_dir}"


def _list_model_files(model_dir: Path) -> list[Path]:
    """Return the files at any depth, except for those in decode directories below `model_dir`."""
    paths = walk_files(model_dir)
    decode_dirs = {path.parent for path in paths if path.name == HYPOTHESES_FILE} - {model_dir}
    return [path for path in paths if decode_dirs.isdisjoint(path.parents)]
