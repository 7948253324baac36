from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.cli.arguments import invoke_command
from bwe.errors import InputError
from bwe.runtime.options import BARE, REPEATED
from tests.support.commands import write_files


@dataclass(frozen=True)
class Search:
    lm_weight: Annotated[float, "weight, in %"] = 1.0
    iters: Annotated[tuple[int, ...], "iterations"] = ()
    adapt: Annotated[bool, "adapt"] = True
    kind: Annotated[Literal["mono", "tri"], "kind"] = "mono"


def parse_arguments(*arguments):
    values = {}

    def record_call(
        count: Annotated[int, "how many"],
        directory: Annotated[Path | None, "where"] = None,
        *,
        opts: Annotated[str, "passed on"] = "",
        first: Annotated[bool, "no value", BARE] = False,
        extra: Annotated[tuple[str, ...], "several", REPEATED] = (),
        search: Search,
    ):
        values.update(count=count, directory=directory, opts=opts, first=first, extra=extra, search=search)

    invoke_command(record_call, "try", list(map(str, arguments)))
    return values


def test_kaldi_option_syntax_is_accepted():
    arguments = [
        "--lm_weight",
        "-2.5",
        "--iters=1 2,3",
        "--first",
        "3",
        "--adapt",
        "False",
        "--extra",
        "a b",
        "--extra=c",
    ]
    assert parse_arguments(*arguments, "--opts", "--norm-vars=true", "--", "--odd name") == {
        "count": 3,
        "directory": Path("--odd name"),
        "opts": "--norm-vars=true",
        "first": True,
        "extra": ("a b", "c"),
        "search": Search(-2.5, (1, 2, 3), False),
    }


@given(st.text().filter("--".__ne__) | st.sampled_from(["-h", "--first", "="]))
def test_option_value_is_passed_verbatim(value):
    assert parse_arguments("--opts", value, 1)["opts"] == value


def test_command_line_overrides_config_files_in_order(tmp_path):
    write_files(tmp_path, a="--lm-weight=2\n--kind=tri\n--iters=1", b="iters='4 5' # as in a shell\n")
    values = parse_arguments("--lm-weight", 9, "--config", tmp_path / "a", "--config", tmp_path / "b", 1)
    assert values["search"] == Search(9, (4, 5), True, "tri")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "required: COUNT"),
        (["x"], "COUNT: 'x' is not a whole number"),
        ([1, "a", "b"], "unrecognized arguments"),
        (["--lm", 2, 1], "--lm is not supported"),
        ([1, "--kind"], "--kind needs a value"),
        (["--opts", "--", 1], "--opts needs a value"),
        (["--kind", "x", 1], "not one of mono, tri"),
        (["--adapt", 1, 1], "not one of true, false"),
        (["--lm-weight", "nan", 1], "not a finite number"),
        (["--lm-weight", "0,5", 1], "not a number"),
        (["--kind", "mono", "--kind=tri", 1], "--kind is given as mono and tri"),
        ([1, ""], "DIRECTORY: .*empty"),
    ],
)
def test_invalid_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        parse_arguments(*arguments)


@pytest.mark.parametrize("line", ["--beam=1", "--kind", "--iters='1", "--lm-weight=x"])
def test_config_error_gives_the_line_number(tmp_path, line):
    with pytest.raises(InputError, match="conf:3: "):
        parse_arguments("--config", write_files(tmp_path, conf=f"# note\n\n{line}") / "conf", 1)


def test_help_shows_defaults(capsys):
    with pytest.raises(SystemExit):
        parse_arguments("--help")
    assert "weight, in % (default: 1)" in capsys.readouterr().out
