import subprocess

import pytest

from tests.support.commands import ROOT, write_files

PROGRAM = """set -euo pipefail
help_message=helpful lm_weight=1 adapt=true cmd=local extender=()
. "$0"
printf '%s|' "$lm_weight" "$adapt" ${extender[@]+"${extender[@]}"} "$@"
"""


def run_parser(*arguments, status=0, directory=None):
    command = ["bash", "-c", PROGRAM, ROOT / "utils/parse_options.sh", *arguments]
    process = subprocess.run(command, capture_output=True, text=True, cwd=directory)
    assert process.returncode == status, process.stderr
    return process.stderr if status else process.stdout


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--lm-weight", "a b", "--adapt", "False", "x y", "--z"], "a b|false|x y|--z|"),
        (["--lm_weight", "$(exit) `x` '\";*"], "$(exit) `x` '\";*|true|"),
        (["--extender", "a b", "--extender", "--c"], "1|true|a b|--c|"),
        (["--adapt", "false", "--adapt", "FALSE"], "1|false|"),
        (["--help"], "helpful\n"),
    ],
)
def test_values_are_preserved_verbatim(arguments, expected):
    assert run_parser(*arguments) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--beam", "1"], "--beam is not an option"),
        (["--PATH", "x"], "not an option"),
        (["--adapt", "yes"], "true or false"),
        (["--adapt=true"], "write '--adapt true'"),
        (["--lm-weight"], "needs a value"),
        (["--cmd", ""], "cannot be empty"),
        (["--lm-weight", "2", "--lm_weight", "3"], "--lm_weight is given twice, as '2' and '3'"),
        (["--config", "missing"], "missing does not exist"),
    ],
)
def test_invalid_option_is_named(arguments, message):
    assert message in run_parser(*arguments, status=1)


def test_command_line_overrides_config_file(tmp_path):
    write_files(
        tmp_path, **{"my conf": "\ufeff# note\r\n\r\nlm_weight = \"7 é\" # why\r\n--adapt=false\r\nextender='$a'"}
    )
    assert run_parser("--adapt", "true", "--config", tmp_path / "my conf") == "7 é|true|$a|"


@pytest.mark.parametrize("line", ["touch ran", "lm_weight=$(touch ran)", 'lm_weight="`touch ran`"', "lm_wieght=2"])
def test_config_file_is_not_executed(tmp_path, line):
    assert "conf:2: " in run_parser(
        "--config", "conf", status=1, directory=write_files(tmp_path, conf=f"adapt=true\n{line}\n")
    )
    assert not (tmp_path / "ran").exists()
