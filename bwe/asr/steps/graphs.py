"""Commands that build lang directories and decoding graphs."""

from pathlib import Path
from typing import Annotated

from bwe.asr.options import GraphOptions, LangOptions
from bwe.data.arpa import read_arpa
from bwe.data.dictionary import DICT_FILES, Dictionary
from bwe.errors import check_input
from bwe.runtime.artifacts import GRAMMAR_FILE, LANG_FILE, MODEL_FILE
from bwe.runtime.options import BARE
from bwe.runtime.step_cache import StepOutput, StepResult, require_distinct, run_cached_step
from bwe.runtime.step_functions import declare_step

LangDir = Annotated[Path, "lang directory"]

KALDI_GRAMMAR_FILE = "G.fst"


@declare_step
def prepare_lang(
    dict_dir: Annotated[Path, "Kaldi dict directory"],
    oov_word: Annotated[str, "word that replaces out-of-vocabulary words"],
    tmp_dir: Annotated[Path, "not used"],
    lang_dir: Annotated[Path, "output lang directory"],
    *,
    options: LangOptions,
) -> StepResult:
    """Create a lang directory, in bwe's format, from a dict directory."""
    require_distinct(lang_dir, dict_dir)

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.graph.lang import Lang

        lang = Lang.from_dictionary(Dictionary.read_directory(dict_dir), oov_word, options)
        lang.write_directory(output.directory)
        return f"{lang_dir}: {len(lang.words) - 1} words, {len(lang.phones.names) - 1} phones"

    inputs = [dict_dir / name for name in DICT_FILES]
    return run_cached_step(write_outputs, lang_dir, "lang", inputs, (oov_word, options))


@declare_step
def format_lm(
    lang_dir: LangDir,
    arpa: Annotated[Path, "ARPA model of any order, plain or .gz"],
    lexicon: Annotated[Path, "not used: the lang directory holds the lexicon"],
    out_dir: Annotated[Path, "output lang directory, with the language model"],
) -> StepResult:
    """Copy a lang directory, and add a language model to the copy."""
    require_distinct(out_dir, lang_dir)

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.graph.grammar import build_grammar_fst, save_grammar
        from bwe.asr.graph.lang import Lang

        lang = Lang.read_directory(lang_dir)
        grammar = build_grammar_fst(read_arpa(arpa), lang)
        lang.write_directory(output.directory)
        save_grammar(output.directory, grammar, lang)
        return f"{out_dir}: a grammar of {len(grammar.arcs)} arcs"

    return run_cached_step(write_outputs, out_dir, "lang", [lang_dir / LANG_FILE, arpa])


@declare_step
def make_graph(
    lang_dir: LangDir,
    model_dir: Annotated[Path, "directory with final.mdl"],
    graph_dir: Annotated[Path, "output graph directory"],
    *,
    mono: Annotated[bool, "ignored, as in Kaldi", BARE] = False,
    options: GraphOptions,
) -> StepResult:
    """Compile a lexicon, language model and tree into a decoding graph.

    The language model is that of utils/format_lm.sh, or a G.fst over the ids of LANG-DIR/words.txt.
    """
    require_distinct(graph_dir, lang_dir)
    kaldi_grammar_path = lang_dir / KALDI_GRAMMAR_FILE
    has_kaldi_grammar = kaldi_grammar_path.exists()
    check_input(
        not (has_kaldi_grammar and (lang_dir / GRAMMAR_FILE).exists()),
        f"{lang_dir} has two language models, {KALDI_GRAMMAR_FILE} and format_lm.sh's {GRAMMAR_FILE}; remove one",
    )

    def write_outputs(output: StepOutput) -> str:
        from bwe.asr.acoustic_model import load_acoustic_model
        from bwe.asr.graph.decoding_graph import DecodingGraph
        from bwe.asr.graph.grammar import load_grammar
        from bwe.asr.graph.kaldi_grammar import read_kaldi_grammar
        from bwe.asr.graph.lang import Lang

        lang = Lang.read_directory(lang_dir)
        transition_model = load_acoustic_model(model_dir / MODEL_FILE).transition_model
        transition_model.check_phones(lang.phones)
        grammar = read_kaldi_grammar(kaldi_grammar_path, lang) if has_kaldi_grammar else load_grammar(lang_dir, lang)
        graph = DecodingGraph.from_grammar(lang, grammar, transition_model.tree, options)
        graph.write_directory(output.directory)
        return f"{graph_dir}: {len(graph.search_graph.nodes)} nodes, {len(graph.search_graph.arc_targets)} arcs"

    inputs = [lang_dir / LANG_FILE, lang_dir / GRAMMAR_FILE, kaldi_grammar_path, model_dir / MODEL_FILE]
    return run_cached_step(write_outputs, graph_dir, "graph", inputs, options)
