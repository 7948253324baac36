"""Commands that train and align."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from bwe.asr.gmm.options import CmvnOptions, LdaOptions, MonoOptions, SatOptions, SpliceOptions, TrainOptions
from bwe.asr.options import AlignOptions
from bwe.data.datadir import FEATURE_TABLES, DataDir
from bwe.errors import check_input
from bwe.jobs import Jobs
from bwe.runtime.artifacts import ALIGNMENT_FILE, LANG_FILE, MODEL_FILE, TRANSFORM_FILE, UNADAPTED_MODEL_FILE
from bwe.runtime.options import parse_options
from bwe.runtime.step_cache import StepOutput, StepResult, require_distinct, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.text import write_lines

if TYPE_CHECKING:
    from bwe.asr.model import Model
    from bwe.asr.training_set import TrainingSet

TrainingDataDir = Annotated[Path, "data directory with features and text"]
LangDir = Annotated[Path, "lang directory"]
AlignmentDir = Annotated[Path, "directory with the initial alignments"]
ModelDir = Annotated[Path, "directory with final.mdl"]
OutputDir = Annotated[Path, "output directory"]
LeafCount = Annotated[int, "number of tied states"]
GaussianCount = Annotated[int, "total number of Gaussians"]
CmvnOpts = Annotated[str, "--norm-vars=true, or empty"]

MODEL_DIRECTORY_FILES = (MODEL_FILE, UNADAPTED_MODEL_FILE, ALIGNMENT_FILE, TRANSFORM_FILE)


@declare_step
def train_mono(
    data: TrainingDataDir, lang: LangDir, exp: OutputDir, *, cmvn_opts: CmvnOpts = "", options: MonoOptions, jobs: Jobs
) -> StepResult:
    """Train monophones, or whole words, from a flat start."""
    cmvn = parse_options(CmvnOptions, cmvn_opts)

    def train_model(training_set: "TrainingSet", _output: StepOutput) -> "Model":
        from bwe.asr.gmm import training
        from bwe.asr.pipeline import FeaturePipeline

        return training.train_mono(training_set, FeaturePipeline.from_data(training_set.data, cmvn.norm_vars), options)

    return _run_training_set_step(train_model, data, lang, exp, None, (cmvn, options), jobs)


@declare_step
def train_deltas(
    num_leaves: LeafCount,
    tot_gauss: GaussianCount,
    data: TrainingDataDir,
    lang: LangDir,
    ali_dir: AlignmentDir,
    exp: OutputDir,
    *,
    cmvn_opts: CmvnOpts = "",
    options: TrainOptions,
    jobs: Jobs,
) -> StepResult:
    """Train tied cross-word triphones on cepstra and their deltas."""
    cmvn = parse_options(CmvnOptions, cmvn_opts)

    def train_model(training_set: "TrainingSet", _output: StepOutput) -> "Model":
        from bwe.asr.gmm import systems
        from bwe.asr.pipeline import FeaturePipeline

        config = systems.TriphoneConfig(ali_dir, num_leaves, tot_gauss)
        pipeline = FeaturePipeline.from_data(training_set.data, cmvn.norm_vars)
        return systems.train_deltas(training_set, config, pipeline, options)

    return _run_training_set_step(train_model, data, lang, exp, ali_dir, (num_leaves, tot_gauss, cmvn, options), jobs)


@declare_step
def train_lda_mllt(
    num_leaves: LeafCount,
    tot_gauss: GaussianCount,
    data: TrainingDataDir,
    lang: LangDir,
    ali_dir: AlignmentDir,
    exp: OutputDir,
    *,
    cmvn_opts: CmvnOpts = "",
    splice_opts: Annotated[str, "--left-context=N --right-context=N; 4 each by default"] = "",
    options: LdaOptions,
    jobs: Jobs,
) -> StepResult:
    """Train triphones on spliced cepstra, projected by LDA and MLLT."""
    cmvn = parse_options(CmvnOptions, cmvn_opts)
    splice = parse_options(SpliceOptions, splice_opts)

    def train_model(training_set: "TrainingSet", _output: StepOutput) -> "Model":
        from bwe.asr.gmm import systems
        from bwe.asr.pipeline import FeaturePipeline

        config = systems.TriphoneConfig(ali_dir, num_leaves, tot_gauss)
        pipeline = FeaturePipeline.from_data(training_set.data, cmvn.norm_vars)
        return systems.train_lda_mllt(training_set, config, pipeline, splice, options)

    return _run_training_set_step(
        train_model, data, lang, exp, ali_dir, (num_leaves, tot_gauss, cmvn, splice, options), jobs
    )


@declare_step
def train_sat(
    num_leaves: LeafCount,
    tot_gauss: GaussianCount,
    data: TrainingDataDir,
    lang: LangDir,
    ali_dir: AlignmentDir,
    exp: OutputDir,
    *,
    options: SatOptions,
    jobs: Jobs,
) -> StepResult:
    """Train triphones with an fMLLR transform for each speaker, on the features of ALI-DIR's model."""

    def train_model(training_set: "TrainingSet", output: StepOutput) -> "Model":
        from bwe.asr.gmm import systems
        from bwe.asr.gmm.adaptation import save_transforms

        config = systems.TriphoneConfig(ali_dir, num_leaves, tot_gauss)
        model, unadapted_model, transforms = systems.train_sat(training_set, config, options)
        unadapted_model.save(output.directory / UNADAPTED_MODEL_FILE)
        save_transforms(output.directory, transforms)
        return model

    return _run_training_set_step(train_model, data, lang, exp, ali_dir, (num_leaves, tot_gauss, options), jobs)


@declare_step
def align_si(
    data: TrainingDataDir, lang: LangDir, src_dir: ModelDir, align_dir: OutputDir, *, options: AlignOptions, jobs: Jobs
) -> StepResult:
    """Align speech with its text, choosing pronunciations and pauses."""

    def align_training_set(training_set: "TrainingSet", _output: StepOutput) -> "Model":
        from bwe.asr.model import load_unadapted_model

        model = load_unadapted_model(src_dir)
        training_set.align_with_model(model, options)
        return model

    return _run_training_set_step(align_training_set, data, lang, align_dir, src_dir, ("si", options), jobs)


@declare_step
def align_fmllr(
    data: TrainingDataDir, lang: LangDir, src_dir: ModelDir, align_dir: OutputDir, *, options: AlignOptions, jobs: Jobs
) -> StepResult:
    """Align, estimate an fMLLR transform for each speaker, and realign."""

    def align_training_set(training_set: "TrainingSet", output: StepOutput) -> "Model":
        from bwe.asr.gmm.adaptation import refine_speaker_transforms, save_transforms
        from bwe.asr.model import Model, load_unadapted_model

        training_set.align_with_model(load_unadapted_model(src_dir), options)
        model = Model.load(src_dir / MODEL_FILE)
        save_transforms(output.directory, refine_speaker_transforms(training_set, model, {}, silence_weight=0.0))
        training_set.realign_utterances(model, options)
        return model

    return _run_training_set_step(align_training_set, data, lang, align_dir, src_dir, ("fmllr", options), jobs)


@declare_step
def get_ctm(
    data: TrainingDataDir,
    lang: LangDir,
    ali_dir: Annotated[Path, "directory with alignments of DATA; also the output directory"],
) -> StepResult:
    """Write word times to ALI-DIR/ctm and phone times to ALI-DIR/phones.ctm.

    Times are relative to the start of the recording. For a decoder's words, copy its hyp.txt over the text of a copy
    of DATA, and align that.
    """
    aligned_data = DataDir.read(data, ("text", "segments"))

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.graph.lang import Lang
        from bwe.asr.model import Model
        from bwe.asr.search.alignment import load_alignments
        from bwe.asr.search.ctm import format_ctm_lines

        lang_tables = Lang.read_directory(lang)
        model = Model.load(ali_dir / MODEL_FILE)
        alignments = load_alignments(ali_dir)
        model.check_phones(lang_tables.phones)
        check_input(
            alignments.keys() & aligned_data.transcripts().keys(),
            f"{ali_dir} aligns none of the utterances in {aligned_data.path}; run steps/align_si.sh on them",
        )
        word_lines, phone_lines = format_ctm_lines(aligned_data, lang_tables, alignments, model.pipeline.hop_seconds)
        write_lines(output.directory / "ctm", word_lines)
        write_lines(output.directory / "phones.ctm", phone_lines)
        return f"{ali_dir / 'ctm'}: {len(word_lines)} words, {len(phone_lines)} phones"

    input_files = [lang / LANG_FILE, ali_dir / ALIGNMENT_FILE, ali_dir / MODEL_FILE]
    return run_cached_step(write_outputs, ali_dir, "ctm", [aligned_data.compute_fingerprint(), *input_files])


def _run_training_set_step(
    process_training_set: Callable[["TrainingSet", StepOutput], "Model"],
    data_dir: Path,
    lang_dir: Path,
    output_dir: Path,
    source_dir: Path | None,
    settings: object,
    jobs: Jobs,
) -> StepResult:
    """Run `process_training_set` as a cached step, and save the model that it returns and the alignments.

    `source_dir` holds the model or the alignments that the step starts from.
    """
    data = DataDir.read(data_dir, (*FEATURE_TABLES, "text"))
    inputs: list[Path | str] = [data.compute_fingerprint(), lang_dir / LANG_FILE]
    if source_dir:
        require_distinct(output_dir, source_dir)
        inputs += [source_dir / name for name in MODEL_DIRECTORY_FILES]

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.graph.lang import Lang, write_symbol_table
        from bwe.asr.search.alignment import save_alignments
        from bwe.asr.training_set import TrainingSet, encode_transcripts

        lang = Lang.read_directory(lang_dir)
        with tempfile.TemporaryDirectory(dir=output.directory) as scratch_directory:
            training_set = TrainingSet(data, lang, encode_transcripts(data, lang), Path(scratch_directory), jobs)
            model = process_training_set(training_set, output)
        training_set.check_alignments()
        alignments = training_set.get_alignments()
        model.save(output.directory / MODEL_FILE)
        save_alignments(output.directory, alignments)
        write_symbol_table(output.directory / "phones.txt", model.phones.names)
        return f"{output_dir}: {model.format_size()}; {len(alignments)} of {len(data.utterances)} utterances aligned"

    return run_cached_step(write_outputs, output_dir, "model", inputs, settings)
