import re
import subprocess
import sys

import pytest

import bwe
from bwe.audio.data_steps import combine_data
from bwe.audio.steps import simulate_channel
from bwe.features.steps import make_mfcc
from tests.support.commands import ENV, ROOT, write_noise_data_dir

LOAD_ALL_COMMANDS = "from bwe.cli.commands import COMMANDS; [entry.load_function([]) for entry in COMMANDS.values()]"


def test_package_offers_each_documented_import():
    page = (ROOT / "docs/python-api.md").read_text()
    imports = re.findall(r"^from (bwe\.[\w.]+) import (.*)", page, re.MULTILINE)
    namespace = {}
    for module_name, names in imports:
        if not re.search(r"steps|experiment", module_name):
            exec(f"from {module_name} import {names}", namespace)
    del namespace["__builtins__"]
    assert namespace.pop("extend") is bwe.methods.extend  # bwe.extend is the subpackage
    assert len(namespace) > 20
    assert {name: getattr(bwe, name) for name in namespace} == namespace


def test_every_exported_name_resolves():
    assert [name for name in bwe.__all__ if getattr(bwe, name).__name__.rpartition(".")[2] != name] == []
    with pytest.raises(AttributeError, match="no_such_name"):
        _ = bwe.no_such_name


@pytest.mark.parametrize("statement", ["import bwe", LOAD_ALL_COMMANDS])
def test_import_and_command_parsing_load_no_numerical_library(statement):
    program = f"{statement}; import sys; print(*{{'numpy', 'scipy', 'numba'}} & sys.modules.keys(), file=sys.stderr)"
    process = subprocess.run([sys.executable, "-c", program], env=ENV, capture_output=True, text=True, check=True)
    assert process.stderr.split() == []


def test_steps_chain_from_python_with_str_paths_and_default_options(tmp_path):
    data, combined, narrow = str(write_noise_data_dir(tmp_path / "data")), f"{tmp_path}/all", f"{tmp_path}/narrow"
    for is_cached in (False, True):
        results = [combine_data(combined, data), simulate_channel(combined, narrow, channel="gsm"), make_mfcc(narrow)]
        assert [result.is_cached for result in results] == [is_cached] * 3
    assert results[-1].output_directory == tmp_path / "narrow"
    assert "3 of 3" in results[-1].summary
