"""Functions are named with a verb and a noun, and no identifier holds an everyday word for a technical thing."""

import ast
import re

import pytest

from tests.support.commands import ROOT

SOURCE_DIRECTORIES = ("bwe", "local", "benchmarks", "tests")
EVERYDAY_WORDS = {
    *("folder", "folders", "found", "own", "given", "wanted", "place", "places", "fault", "faults", "patience"),
    *("said", "heard", "spoken", "ours", "theirs", "mine", "complaint", "remark", "remarks", "rival", "judge", "mend"),
    *("stays", "spent", "starved", "trust", "hiss", "home", "thing", "things", "stuff", "made", "mishap"),
}
# "File: names" that the manual shows, or that a library or protocol dictates.
ONE_WORD_NAMES = {
    "bwe/asr/decode.py": {"load", "decode", "spell"},
    "bwe/asr/model.py": {"load", "save"},
    "bwe/audio/channels.py": {"narrowband"},
    "bwe/cli/main.py": {"run"},
    "bwe/data/datadir.py": {"read", "sources", "transcripts"},
    "bwe/evaluate/quality.py": {"measure"},
    "bwe/evaluate/significance.py": {"interval"},
    "bwe/evaluate/wer.py": {"score"},
    "bwe/extend/base.py": {"save"},
    "bwe/extend/methods.py": {"train", "load"},
    "bwe/features/mfcc.py": {"mfcc"},
    "bwe/features/pitch.py": {"rapt"},
    "bwe/sparse/ksvd.py": {"ksvd"},
    "bwe/sparse/lasso.py": {"lasso"},
    "bwe/sparse/omp.py": {"code"},
    "bwe/voice/measure.py": {"measure"},
    "bwe/voice/psts.py": {"analyse", "synthesise"},
}
PROTOCOL_NAMES = {"main", "extend"}
# Base class -> methods that override its own.
OVERRIDES = {"ArgumentParser": {"error"}, "FileIO": {"write", "close"}}


def list_one_word_functions(tree):
    """Properties and pytest fixtures stand for values, so they are nouns."""
    overrides = {
        method
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef)
        for base in node.bases
        for method in node.body
        if getattr(method, "name", "") in OVERRIDES.get(ast.unparse(base).rpartition(".")[2], ())
    }
    return [
        node.name
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        and re.fullmatch(r"_?[a-z0-9]+", node.name)
        and node not in overrides
        and not any(re.search("property|fixture", ast.unparse(decorator)) for decorator in node.decorator_list)
    ]


def list_everyday_identifiers(tree):
    """Names that are defined in `tree`: of functions, classes, parameters, variables and attributes."""
    names = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    names |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    assigned = [node for node in ast.walk(tree) if isinstance(getattr(node, "ctx", None), ast.Store)]
    names |= {getattr(node, "id", getattr(node, "attr", "")) for node in assigned}
    return sorted(name for name in names if EVERYDAY_WORDS.intersection(split_identifier(name)))


def split_identifier(name):
    return [part.lower() for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def list_violations(path):
    tree = ast.parse(path.read_text())
    allowed_names = PROTOCOL_NAMES | ONE_WORD_NAMES.get(path.relative_to(ROOT).as_posix(), set())
    return [name for name in list_one_word_functions(tree) if name not in allowed_names] + list_everyday_identifiers(
        tree
    )


def test_checks_detect_violations():
    tree = ast.parse("def _peek(out_folder):\n    wantedRate = 1\ndef get_status(): pass")
    assert list_one_word_functions(tree) == ["_peek"]
    assert list_everyday_identifiers(tree) == ["out_folder", "wantedRate"]


@pytest.mark.parametrize("directory", SOURCE_DIRECTORIES)
def test_python_names_follow_the_vocabulary(directory):
    violations = {str(path): list_violations(path) for path in (ROOT / directory).rglob("*.py")}
    assert violations
    assert {path: names for path, names in violations.items() if names} == {}


def test_shell_functions_have_a_verb_and_a_noun():
    scripts = [
        path for directory in ("local", "recipes", "steps", "utils") for path in (ROOT / directory).rglob("*.sh")
    ]
    names = {name for path in scripts for name in re.findall(r"^\s*(\w+)\(\) \{", path.read_text(), re.MULTILINE)}
    assert names
    assert {name for name in names if "_" not in name.strip("_")} == set()
