"""The command table. A function's signature and docstring give its command's arguments, options and help."""

import pkgutil
from collections.abc import Callable
from typing import NamedTuple


class Command(NamedTuple):
    function_path: str  # MODULE:FUNCTION, imported when the command is used
    summary: str  # for `bwe --help`, which therefore imports no command
    # True if the options depend on the arguments. The function then takes those, and returns the one to call.
    is_factory: bool = False

    def load_function(self, arguments: list[str]) -> Callable[..., object]:
        function = pkgutil.resolve_name(self.function_path)
        return function(arguments) if self.is_factory else function


COMMANDS_BY_HEADING = {
    "Audio": {
        "narrowband": Command("bwe.audio.steps:simulate_channel", "Simulate a telephone channel"),
        "modify": Command("bwe.voice.steps:modify_voice", "Change pitch, duration or glottal shape"),
        "extend": Command("bwe.cli.extend:create_extend_command", "Extend 8 kHz speech to 16 kHz", is_factory=True),
        "train-extender": Command(
            "bwe.cli.extend:create_train_extender_command", "Train an extender for a channel", is_factory=True
        ),
        "tune-extender": Command("bwe.experiment.extender_steps:tune_extender", "Tune an extender by development WER"),
    },
    "Measures": {
        "quality": Command("bwe.cli.audio_measures:run_quality", "Measure LSD, LLR, segmental SNR and PESQ"),
        "analyze": Command("bwe.cli.audio_measures:run_analyze", "Measure pitch, duration and glottal quotients"),
        "score": Command("bwe.cli.measure:run_score", "Print Kaldi's %WER line"),
        "compare": Command("bwe.cli.compare:run_compare", "Test two recognisers' outputs against each other"),
        "best-wer": Command("bwe.cli.measure:run_best_wer", "Select the lowest %WER line"),
    },
    "Data directories": {
        "import": Command("bwe.audio.import_steps:import_recordings", "Make one from audio and transcripts"),
        "validate-data-dir": Command("bwe.data.steps:validate_data_dir", "Check one"),
        "fix-data-dir": Command("bwe.data.steps:fix_data_dir", "Sort and repair one"),
        "subset-data-dir": Command("bwe.data.steps:subset_data_dir", "Copy part of one"),
        "combine-data": Command("bwe.audio.data_steps:combine_data", "Join several"),
        "split-data": Command("bwe.data.steps:split_data", "Divide one into parts"),
        "copy-data-dir": Command("bwe.data.steps:copy_data_dir", "Copy one, optionally with new ids"),
        "perturb-speed": Command("bwe.audio.data_steps:perturb_speed", "Copy one at another speed"),
        "perturb-speed-3way": Command("bwe.audio.data_steps:perturb_speed_3way", "Add copies at speeds 0.9 and 1.1"),
        "get-utt2dur": Command("bwe.audio.data_steps:write_utterance_durations", "Write utt2dur"),
        "get-reco2dur": Command("bwe.audio.data_steps:write_recording_durations", "Write reco2dur"),
        "make-mfcc": Command("bwe.features.steps:make_mfcc", "Compute MFCCs"),
        "compute-cmvn-stats": Command("bwe.features.steps:compute_cmvn_stats", "Compute speaker statistics"),
    },
    "Text filters": {
        "utt2spk-to-spk2utt": Command("bwe.cli.filters:print_spk2utt", "Invert utt2spk"),
        "spk2utt-to-utt2spk": Command("bwe.cli.filters:print_utt2spk", "Invert spk2utt"),
        "filter-scp": Command("bwe.cli.filters:filter_lines", "Select the lines with listed ids"),
        "shuffle-list": Command("bwe.cli.filters:shuffle_lines", "Shuffle lines repeatably"),
        "apply-map": Command("bwe.cli.filters:apply_map", "Replace fields by their values in a table"),
        "sym2int": Command("bwe.cli.filters:encode_symbols", "Replace symbols by their ids"),
        "int2sym": Command("bwe.cli.filters:decode_symbols", "Replace ids by their symbols"),
        "eps2disambig": Command("bwe.cli.filters:label_backoff_arcs", "Label a text FST's back-off arcs #0"),
        "s2eps": Command("bwe.cli.filters:remove_sentence_labels", "Replace a text FST's <s> and </s> by <eps>"),
        "remove-oovs": Command("bwe.cli.filters:remove_oov_arcs", "Remove a text FST's arcs with listed words"),
    },
    "Lexicon, language model and graph": {
        "prepare-dict": Command("bwe.data.language_steps:prepare_dict", "Make a dict directory from a lexicon"),
        "g2p": Command("bwe.data.g2p_steps:propose_pronunciations", "Propose pronunciations for unknown words"),
        "train-lm": Command("bwe.data.language_steps:train_lm", "Train a Kneser-Ney model"),
        "copy-lm": Command("bwe.data.language_steps:copy_lm", "Check and copy an ARPA model"),
        "prepare-lang": Command("bwe.asr.steps.graphs:prepare_lang", "Make a lang directory"),
        "format-lm": Command("bwe.asr.steps.graphs:format_lm", "Add a grammar to a lang directory"),
        "mkgraph": Command("bwe.asr.steps.graphs:make_graph", "Compile a decoding graph"),
    },
    "Recogniser": {
        "train-mono": Command("bwe.asr.steps.training:train_mono", "Train monophones or whole words"),
        "train-deltas": Command("bwe.asr.steps.training:train_deltas", "Train triphones on deltas"),
        "train-lda-mllt": Command("bwe.asr.steps.training:train_lda_mllt", "Train triphones with LDA and MLLT"),
        "train-sat": Command("bwe.asr.steps.training:train_sat", "Train speaker-adapted triphones"),
        "align-si": Command("bwe.asr.steps.training:align_si", "Align speech with its text"),
        "align-fmllr": Command("bwe.asr.steps.training:align_fmllr", "Align with speaker adaptation"),
        "get-ctm": Command("bwe.asr.steps.training:get_ctm", "Write word and phone times"),
        "segment": Command("bwe.asr.steps.segmentation:segment_recordings", "Align and cut long recordings"),
        "decode": Command("bwe.asr.steps.decoding:decode_data", "Decode a data directory"),
        "decode-fmllr": Command("bwe.asr.steps.decoding:decode_fmllr", "Decode with speaker adaptation"),
        "decode-hf": Command("bwe.asr.steps.decoding:decode_hf", "Decode with a transformers model"),
        "tune-weights": Command("bwe.experiment.weight_tuning:tune_weights", "Choose the LM weight and penalty"),
        "search-voice": Command("bwe.experiment.voice_steps:search_voice", "Search a voice parameter"),
        "normalise-voice": Command("bwe.experiment.voice_steps:normalise_voice", "Apply the search's choices"),
    },
    "Results": {
        "wer-table": Command("bwe.cli.results:run_wer_table", "Write wer.tsv and its breakdowns"),
        "quality-table": Command("bwe.cli.results:run_quality_table", "Write quality.tsv"),
        "error-analysis": Command("bwe.cli.analysis:run_error_analysis", "Write where the errors are"),
        "bandwidth-figures": Command("bwe.cli.results:run_bandwidth_figures", "Draw the bandwidth study's figures"),
        "voice-figures": Command("bwe.cli.results:run_voice_figures", "Draw the voice study's figures"),
        "report": Command("bwe.cli.results:run_report", "Write report.html"),
    },
    "Recipes": {
        "init": Command("bwe.runtime.workspace:init_workspace", "Copy the scripts into a directory"),
        "list-extenders": Command("bwe.cli.recipes:list_extenders", "List the installed extenders"),
        "check-study": Command("bwe.cli.recipes:create_check_study_command", "Validate settings", is_factory=True),
        "start-recipe": Command(
            "bwe.cli.recipes:create_start_recipe_command", "Lock and journal a run", is_factory=True
        ),
        "finish-recipe": Command(
            "bwe.cli.recipes:create_finish_recipe_command", "Report a run's failed cells", is_factory=True
        ),
        "run-stage": Command("bwe.cli.recipes:create_run_stage_command", "Run one stage", is_factory=True),
    },
}
COMMANDS = {name: command for group in COMMANDS_BY_HEADING.values() for name, command in group.items()}
