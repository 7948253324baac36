"""Parsing and validation of options. An option is a dataclass field: `name: Annotated[type, help] = default`."""

import math
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin

from bwe.errors import InputError, check_input
from bwe.runtime.text import read_lines

# Markers for `Annotated`: an option that takes no value, and one that may be repeated.
BARE = "bare"
REPEATED = "repeated"


def format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def format_value(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(format_value, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def parse_value(value_type: Any, text: str) -> Any:
    """Convert `text` to `value_type` with Kaldi's syntax: true or false, and lists separated by spaces or commas."""
    origin = get_origin(value_type)
    type_arguments = get_args(value_type)
    if origin is Union:
        return parse_value(type_arguments[0], text)
    if origin is tuple:
        return tuple(parse_value(type_arguments[0], item) for item in text.replace(",", " ").split())
    if origin is Literal or value_type is bool:
        choices = type_arguments or ("true", "false")
        check_input(text.lower() in choices, f"'{text}' is not one of {', '.join(choices)}")
        return text.lower() == "true" if value_type is bool else text.lower()
    check_input(text or value_type is not Path, "the path is empty; check the variable that holds it")
    try:
        value = value_type(text)
    except ValueError:
        raise InputError(f"'{text}' is not a {'whole ' if value_type is int else ''}number") from None
    check_input(value_type is not float or math.isfinite(value), f"'{text}' is not a finite number")
    return value


def get_option_types(options_class: Any) -> dict[str, Any]:
    return {field.name: get_args(field.type)[0] for field in fields(options_class)}


def parse_setting(setting: str, types: Mapping[str, Any]) -> dict[str, Any]:
    """Parse `--name=value` or `name=value`, the two syntaxes of Kaldi's conf files, into {name: value}."""
    name, separator, text = setting.partition("=")
    name = name.strip().lstrip("-").replace("-", "_").lower()
    check_input(separator, f"write '{setting}' as --name=value")
    check_input(name in types, f"{format_flag(name)} is not supported here; use {', '.join(map(format_flag, types))}")
    return {name: parse_value(types[name], text.strip())}


def parse_options[Options](options_class: type[Options], text: str) -> Options:
    """Parse settings separated by spaces, as in Kaldi's --cmvn-opts "--norm-vars=true"."""
    types = get_option_types(options_class)
    values: dict[str, Any] = {}
    for setting in text.split():
        values |= parse_setting(setting, types)
    return options_class(**values)


def read_config(path: Path, types: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for line_number, line in read_lines(path):
        try:
            if setting := " ".join(shlex.split(line, comments=True)):
                values |= parse_setting(setting, types)
        except (InputError, ValueError) as error:
            raise InputError(f"{path}:{line_number}: {error}") from None
    return values


def merge_configs(paths: Iterable[Path], types: Mapping[str, Any]) -> dict[str, Any]:
    """Read options from conf files; a later file overrides an earlier one."""
    values: dict[str, Any] = {}
    for path in paths:
        values |= read_config(path, types)
    return values


def require_positive(options: object, *names: str, or_zero: bool = False) -> None:
    """Check the named fields of `options`. A tuple must be non-empty, and each of its items is checked."""
    for name in names:
        value = getattr(options, name)
        items = value if isinstance(value, tuple) else (value,)
        is_valid = items and all(item > 0 or (or_zero and item == 0) for item in items)
        valid_range = "0 or more" if or_zero else "above 0"
        check_input(is_valid, f"{format_flag(name)} must be {valid_range}, not '{format_value(value)}'")
