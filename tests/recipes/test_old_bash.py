"""The scripts must run on macOS's bash 3.2, so they are searched for the syntax of later versions."""

import re

import pytest

from tests.support.commands import ROOT

NEWER_SYNTAX = re.compile(
    r"\b(mapfile|readarray|coproc|BASHPID|EPOCH\w+)\b|\b(declare|local|typeset) -\w*[Agnlu]|\bwait -n|\bshopt\b"
    r"|\|&|&>>|;&|\[ -v |\{\w+\}[<>]|\$\{[\w@]+(\[.*?\])?(,|\^|@\w)|\$\{\w+\[-|\{0\d+\.\.|\.\.\d+\.\.|'\\u"
)


@pytest.mark.parametrize(
    "line", ["mapfile -t a", "local -A a", "a |& b", "${a,,}", "${a[-1]}", "exec {fd}>a", "${a@Q}"]
)
def test_pattern_matches_newer_syntax(line):
    assert NEWER_SYNTAX.search(line)


def test_scripts_use_no_newer_syntax():
    scripts = [ROOT / "in-venv", *ROOT.glob("recipes/*/run.sh")]
    scripts += [path for directory in ("local", "steps", "utils") for path in (ROOT / directory).glob("*.sh")]
    assert len(scripts) > 30
    assert [(path.name, match[0]) for path in scripts if (match := NEWER_SYNTAX.search(path.read_text()))] == []
