from pathlib import Path

import pytest

from bwe.errors import InputError
from local.custom.evaluation_sets import parse_test_sets


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["data/kids"], {"test": "data/kids"}),
        (["data/kids", "calls=x/y=z"], {"test": "data/kids", "calls": "x/y=z"}),
        (["data/my kids/", "calls"], {"my_kids": "data/my kids", "calls": "calls"}),
        (["age=7"], {"test": "age=7"}),
    ],
)
def test_sets_are_named(arguments, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "age=7").mkdir()
    assert parse_test_sets(arguments) == {name: Path(path) for name, path in expected.items()}


@pytest.mark.parametrize("arguments", [["a/kids", "b/Kids"], ["Dev=a"], ["../a=b"], ["my set=a"], ["a="]])
def test_ambiguous_or_invalid_name_is_refused(arguments):
    with pytest.raises(InputError, match="NAME=DIR"):
        parse_test_sets(arguments)
