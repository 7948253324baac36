"""Steps that normalise voices for a recogniser."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from bwe.asr.steps.decoding import GraphDir, get_model_directory, list_decoding_inputs
from bwe.data.datadir import AUDIO_TABLES, DataDir, list_label_tables
from bwe.data.steps import write_data_dir
from bwe.data.tables import read_transcripts
from bwe.errors import check_input
from bwe.experiment.voice_options import Parameter, VoiceSearchOptions, create_voice_change, is_warp
from bwe.jobs import Jobs
from bwe.runtime.artifacts import CHOICES_FILE, HYPOTHESES_FILE
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.tsv import read_tsv, write_tsv
from bwe.voice.options import VoiceChange
from bwe.voice.steps import modify_each_recording

if TYPE_CHECKING:
    from bwe.experiment.voice_search import VoiceChoice


@declare_step
def search_voice(
    parameter: Annotated[Parameter, "pitch, rate, oq, rq, sq, vtln, vtln_wide or vtln_speaker"],
    graph_dir: GraphDir,
    data_dir: Annotated[Path, "data directory with audio"],
    first_pass_dir: Annotated[Path, "decode directory with hyp.txt"],
    search_dir: Annotated[Path, "output directory, inside the model's directory"],
    *,
    options: VoiceSearchOptions,
    jobs: Jobs,
) -> StepResult:
    """Find the value of a voice parameter that maximises the likelihood of each first-pass hypothesis."""
    data = DataDir.read(data_dir, AUDIO_TABLES)
    model_dir = get_model_directory(search_dir)
    grid = options.get_grid(parameter)
    hypotheses_path = first_pass_dir / HYPOTHESES_FILE
    inputs = [*list_decoding_inputs(graph_dir, data, model_dir), hypotheses_path]

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.graph.lang import Lang
        from bwe.asr.model import load_unadapted_model
        from bwe.experiment.voice_search import LikelihoodSearch

        model = load_unadapted_model(model_dir)
        lang = Lang.read_directory(graph_dir)
        model.check_phones(lang.phones)
        search = LikelihoodSearch(model, lang, parameter, grid)
        choices = search.search_utterances(data, read_transcripts(hypotheses_path), jobs)
        _write_choices(output.directory / CHOICES_FILE, parameter, choices)
        unchanged_count = sum(choice.value == grid[0] for choice in choices)
        return f"{search_dir}: {len(choices)} utterances, {unchanged_count} of them unchanged"

    return run_cached_step(write_outputs, search_dir, "search", inputs, (parameter, grid))


@declare_step
def normalise_voice(
    search_dir: Annotated[Path, "output directory of search-voice"],
    data_dir: Annotated[Path, "the data directory that was searched"],
    target_dir: Annotated[Path, "output data directory: new audio, or the same audio with an utt2warp table"],
    *,
    backoff: Annotated[Path | None, "search directory with the warps of the unmodified speech, to back off to"] = None,
    options: VoiceSearchOptions,
    jobs: Jobs,
) -> StepResult:
    """Apply the values that search-voice chose."""
    parameter, values = read_choices(search_dir)
    if not is_warp(parameter):
        check_input(backoff is None, "--backoff applies to warps only")
        changes = {utterance: create_voice_change(parameter, value) for utterance, value in values.items()}
        return modify_each_recording(data_dir, target_dir, changes, VoiceChange(), None, jobs)
    if backoff:
        backoff_parameter, backoff_warps = read_choices(backoff)
        check_input(
            is_warp(backoff_parameter),
            f"--backoff needs a search for warps, but {backoff} searched {backoff_parameter}",
        )
        select_warp = min if options.backoff_keeps == "lower" else max
        values = {
            utterance: select_warp(warp, backoff_warps.get(utterance, warp)) for utterance, warp in values.items()
        }
    data = DataDir.read(data_dir, (*AUDIO_TABLES, *list_label_tables(data_dir)))
    data.tables["utt2warp"] = {utterance: f"{values.get(utterance, 1):g}" for utterance in data.utterances}
    return write_data_dir(data, target_dir, data_dir)


def read_choices(search_dir: Path) -> tuple[str, dict[str, float]]:
    """The parameter that was searched, and each utterance's value."""
    rows = read_tsv(search_dir / CHOICES_FILE)
    return rows[0]["parameter"], {row["utterance"]: float(row["value"]) for row in rows}


def _write_choices(path: Path, parameter: Parameter, choices: "list[VoiceChoice]") -> None:
    rows = [
        {
            "parameter": parameter,
            "utterance": choice.utterance,
            "value": f"{choice.value:g}",
            "before": f"{choice.log_likelihood_before:.4f}",
            "after": f"{choice.log_likelihood_after:.4f}",
        }
        for choice in choices
    ]
    write_tsv(path, rows)
