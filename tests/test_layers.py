"""Imports point one way, from the commands down to the runtime."""

import ast
import graphlib

from tests.support.commands import ROOT

LAYERS = [
    {"cli"},
    {"report"},
    {"experiment"},
    {"evaluate", "asr", "extend", "voice", "synthetic"},
    {"features", "sparse", "nnet"},
    {"audio", "data", "dsp"},
    {"runtime"},
]
LAYER_INDEX = {package: index for index, layer in enumerate(LAYERS) for package in layer}
# The top-level modules belong to the bottom layer.
RUNTIME_MODULES = {"__init__", "__version__", "errors", "jobs"}


def list_imported_names(path):
    """Dotted names, from imports anywhere in the file."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def get_package(dotted_name):
    package = dotted_name.split(".")[1]
    return "runtime" if package in RUNTIME_MODULES else package


def build_dependency_graph():
    dependencies = {}
    for path in (ROOT / "bwe").rglob("*.py"):
        package = get_package(".".join(path.relative_to(ROOT).with_suffix("").parts))
        imported = {get_package(name) for name in list_imported_names(path) if name.startswith("bwe.")}
        dependencies.setdefault(package, set()).update(imported - {package})
    return dependencies


def test_no_package_imports_a_higher_layer():
    dependencies = build_dependency_graph()
    assert dependencies.keys() == LAYER_INDEX.keys()
    assert "features" in dependencies["asr"]
    edges = [(package, imported) for package in dependencies for imported in dependencies[package]]
    assert [(package, imported) for package, imported in edges if LAYER_INDEX[package] > LAYER_INDEX[imported]] == []
    graphlib.TopologicalSorter(dependencies).prepare()  # raises on a cycle within a layer


def test_top_level_has_only_the_public_modules():
    assert {path.stem for path in (ROOT / "bwe").glob("*.py")} == {"__init__", "errors", "jobs"}


def test_numba_internals_are_confined_to_two_modules():
    paths = (ROOT / "bwe").rglob("*.py")
    users = {path.name for path in paths for name in list_imported_names(path) if name.startswith(("numba", "llvm"))}
    assert users == {"jit.py", "simd.py"}
