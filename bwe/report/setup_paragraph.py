"""A paragraph that states a study's set-up, from the work directory's records. It omits what they do not give."""

import platform
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

from bwe import __version__
from bwe.asr.acoustic_model import AcousticModel, load_acoustic_model
from bwe.asr.model import Model
from bwe.asr.pipeline import FeaturePipeline
from bwe.data.datadir import DataDir
from bwe.experiment.condition import EXTENDED_MODEL_SUFFIX, NARROWBAND_MODEL_SUFFIX
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.result_rows import WerRow
from bwe.features.archive import read_feature_settings
from bwe.report.grid import Role, get_role, list_annotations, partition_items
from bwe.report.prose import format_count, format_range, join_words
from bwe.report.recorded_settings import SET_ROLES, SIZE_TABLES, list_extender_directories, read_set_options
from bwe.report.scoring_names import format_resampling_units, format_scoring
from bwe.runtime.artifacts import MODEL_FILE, is_speaker_adapted
from bwe.runtime.manifest import read_step_settings
from bwe.runtime.text import read_lines

LIBRARIES = ("numpy", "scipy", "numba", "soundfile", "soxr", "kaldifst", "kaldialign", "scikit-learn")
CITED_VERSIONS = ("Python", "numpy", "scipy", "numba")
_MODEL_TRAINING_DATA = {
    NARROWBAND_MODEL_SUFFIX: "the 8 kHz speech of the row's channel",
    EXTENDED_MODEL_SUFFIX: "the row's extended speech",
}
# Field of the decoding options -> its name in the paragraph
_SEARCH_SETTINGS = {"beam": "a beam of", "acwt": "a language-model weight of", "word_ins_penalty": "a word penalty of"}


def format_setup_paragraph(layout: ExperimentLayout, rows: Sequence[WerRow], note: str) -> str:
    sentences = [
        note,
        *_describe_sets(layout, rows),
        *_describe_channels(rows),
        *_describe_annotations(rows),
        *_describe_models(layout, rows),
        *_describe_language_model(layout.arpa_path),
        *_describe_decoding(layout, rows),
        *_describe_statistics(rows),
        _describe_versions(),
    ]
    return " ".join(" ".join(sentences).split())


def get_versions() -> dict[str, str]:
    return {"bwe": __version__, "Python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def _describe_sets(layout: ExperimentLayout, rows: Sequence[WerRow]) -> Iterator[str]:
    """Give each set's size where it is first named."""
    names_by_role = {SET_ROLES[option]: names for option, names in read_set_options(layout).items()}
    extender_directories = {path for row in rows for path in list_extender_directories(layout, row.condition)}
    if not any(map(Path.exists, extender_directories)):
        names_by_role.pop(SET_ROLES["--extender-sets"], None)
    test_sets = list(dict.fromkeys(row.condition.test_set for row in rows))
    names_by_role["The test sets are" if len(test_sets) > 1 else "The test set is"] = test_sets
    described_names: set[str] = set()
    for role, names in names_by_role.items():
        phrases = [name if name in described_names else _describe_set(layout.get_set_directory(name)) for name in names]
        described_names.update(names)
        yield f"{role} {join_words(phrases)}."


def _describe_set(directory: Path) -> str:
    if not (directory / "utt2spk").exists():
        return directory.name
    data = DataDir.read(directory, SIZE_TABLES)
    speakers = format_count(len(data.speakers), "speaker")
    ages = data.tables.get("spk2age", {})
    if data.speakers.keys() <= ages.keys():
        speakers += f" aged {format_range([float(ages[speaker]) for speaker in data.speakers])}"
    sizes = [speakers, format_count(len(data.utterances), "utterance")]
    if text := data.tables.get("text"):
        sizes.append(format_count(sum(len(line.split()) for line in text.values()), "word"))
    if seconds := _compute_duration_seconds(data):
        sizes.append(f"{seconds / 3600:.1f} h" if seconds >= 3600 else f"{seconds / 60:.1f} min")
    return f"{directory.name} ({', '.join(sizes)})"


def _compute_duration_seconds(data: DataDir) -> float | None:
    """Return None if only the audio files could tell."""
    if durations := data.tables.get("utt2dur"):
        return sum(map(float, durations.values()))
    frame_counts = data.tables.get("utt2num_frames")
    front_end = read_feature_settings(data.tables["feats.scp"]) if data.tables.get("feats.scp") else None
    if not frame_counts or not front_end:
        return None
    # n frames cover n - 1 shifts and one frame, and on average half a shift remains.
    edge_ms = front_end["frame_length"] - front_end["frame_shift"] / 2
    return sum(float(count) * front_end["frame_shift"] + edge_ms for count in frame_counts.values()) / 1000


def _describe_channels(rows: Sequence[WerRow]) -> Iterator[str]:
    channels = list(dict.fromkeys(row.condition.channel for row in rows if row.condition.channel))
    if channels:
        yield f"The telephone channel{'s are' if len(channels) > 1 else ' is'} {join_words(channels)}."


def _describe_annotations(rows: Sequence[WerRow]) -> Iterator[str]:
    for annotation in dict.fromkeys(annotation for row in rows for annotation in list_annotations(row)):
        conditions = [row.condition for row in rows if annotation in list_annotations(row)]
        test_sets = dict.fromkeys(condition.test_set for condition in conditions)
        if len(conditions) == sum(row.condition.test_set in test_sets for row in rows):
            yield f"All rows of {join_words(test_sets)} are marked ‘{annotation}’."
        else:
            names = dict.fromkeys(condition.remove_options().name for condition in conditions)
            yield f"The mark ‘{annotation}’ is on {format_count(len(conditions), 'row')} of {join_words(names)}."
    if bounds := dict.fromkeys(row.condition.name for row in rows if get_role(row) == Role.BOUND):
        yield f"The result of {join_words(bounds)} is a bound, since it uses the wideband original."


def _describe_models(layout: ExperimentLayout, rows: Sequence[WerRow]) -> Iterator[str]:
    conditions = {
        row.condition.model: row.condition for row in rows if row.condition.model == row.condition.wideband_model
    }
    models: dict[str, AcousticModel] = {}
    sentences = []
    for name, condition in conditions.items():
        directory = layout.get_recogniser_directory(condition)
        if (directory / MODEL_FILE).exists():
            models[name] = load_acoustic_model(directory / MODEL_FILE)
            sentences.append(f"{name} is {_describe_model(models[name], is_speaker_adapted(directory))}.")
        elif match := re.fullmatch(r"(['\"])(.+)\1", _read_decode_settings(layout.get_decode_directory(condition))):
            sentences.append(f"{name} is the pretrained model {match[2]}.")
    names_by_front_end = partition_items(models, lambda name: _describe_front_end(models[name].pipeline))
    for front_end, names in names_by_front_end.items():
        yield f"Features{f' of {join_words(names)}' if len(names_by_front_end) > 1 else ''} are {front_end}."
    yield from sentences
    for suffix, training_data in _MODEL_TRAINING_DATA.items():
        if names := list(dict.fromkeys(row.condition.model for row in rows if row.condition.model.endswith(suffix))):
            yield f"{join_words(names)} {'are' if len(names) > 1 else 'is'} trained on {training_data}."


def _describe_front_end(pipeline: FeaturePipeline) -> str:
    normalisation = f"with per-speaker mean{' and variance' if pipeline.normalise_variance else ''} normalisation"
    if pipeline.front_end is None:
        return f"{pipeline.input_dimension}-dimensional, from another toolkit, {normalisation}"
    options = pipeline.mfcc_options
    return (
        f"{options.num_ceps} MFCCs (including {'log energy' if options.use_energy else 'C0'}) "
        f"from {options.num_mel_bins} mel filters, on {options.frame_length:g} ms frames "
        f"every {options.frame_shift:g} ms at {options.sample_frequency / 1000:g} kHz, {normalisation}"
    )


def _describe_model(model: AcousticModel, is_adapted: bool) -> str:
    pipeline = model.pipeline
    states = format_count(model.transition_model.pdf_count, "state")
    if isinstance(model, Model):
        description = f"a GMM-HMM with {states} and {format_count(len(model.gmm.weights), 'Gaussian')}"
    else:
        description = f"a {type(model).__name__} with {states}"
    observations = (
        f"{len(pipeline.splice)} spliced frames" if pipeline.splice else "features with deltas and accelerations"
    )
    projection = "" if pipeline.projection is None else " after LDA and MLLT"
    adaptation = ", adapted to each speaker by fMLLR" if is_adapted else ""
    return f"{description}, on {observations} ({pipeline.output_dimension} dimensions{projection}){adaptation}"


def _describe_language_model(arpa_path: Path) -> Iterator[str]:
    if not arpa_path.exists():
        return
    header = takewhile(lambda line: not line.endswith("-grams:"), (line for _, line in read_lines(arpa_path)))
    counts = [int(match[1]) for line in header if (match := re.fullmatch(r"ngram \d+=(\d+)", line))]
    sizes = [format_count(count, f"{order}-gram") for order, count in enumerate(counts, 1)]
    if sizes:
        yield f"The language model has {join_words(sizes)}."


def _describe_decoding(layout: ExperimentLayout, rows: Sequence[WerRow]) -> Iterator[str]:
    settings = " ".join(_read_decode_settings(layout.get_decode_directory(row.condition)) for row in rows)
    phrases = []
    for field, phrase in _SEARCH_SETTINGS.items():
        if values := list(map(float, re.findall(rf"\b{field}=([-+\d.e]+)", settings))):
            phrases.append(f"{phrase} {format_range([1 / value for value in values] if field == 'acwt' else values)}")
    if phrases:
        yield f"Decoding used {join_words(phrases)}."
    if tuned_count := sum(row.tuning is not None for row in rows):
        scope = "each row" if tuned_count == len(rows) else f"{tuned_count} of the {len(rows)} rows"
        yield f"For {scope}, weight and penalty were tuned on development speech under the same condition."


def _read_decode_settings(decode_directory: Path) -> str:
    return read_step_settings(decode_directory).get("decode", "")


def _describe_statistics(rows: Sequence[WerRow]) -> Iterator[str]:
    yield format_scoring(rows)
    yield f"The 95% intervals are from a bootstrap over {format_resampling_units(rows)}."
    if comparisons := [row.comparison for row in rows if row.comparison]:
        baselines = " or ".join(dict.fromkeys(comparison.baseline_name for comparison in comparisons))
        correction = "without" if comparisons[0].holm_p_value is None else "with Holm's"
        yield f"Differences from {baselines} were tested by NIST's matched-pairs test, {correction} correction."


def _describe_versions() -> str:
    versions = get_versions()
    libraries = join_words(f"{name} {versions[name]}" for name in CITED_VERSIONS)
    return f"This report was generated by bwe {versions['bwe']}, with {libraries}."
