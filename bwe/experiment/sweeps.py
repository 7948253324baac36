"""Parsing of `--methods` items, whose options may list several values: net:contrast=0.5,1,1.5."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any, get_origin

from bwe.errors import InputError, check_input
from bwe.runtime.options import parse_setting

type OptionValues = tuple[tuple[str, object], ...]

MAX_SWEEP_SIZE = 1000


def split_method_list(text: str) -> list[str]:
    """Split at white space, and at the commas that are not among a method's options."""
    items = []
    for word in text.split():
        names, colon, options = word.partition(":")
        *plain_names, last_name = names.split(",")
        items += [*plain_names, last_name + colon + options.rstrip(",")]
    return [item for item in items if item]


def expand_sweep(item: str, option_types: Mapping[str, Any]) -> list[OptionValues]:
    """Return each combination of the values in NAME:OPTION=A,B:OTHER=C, with the options sorted by name.

    For an option that takes a list, the values are that list.
    """
    name, *assignments = item.split(":")
    check_input(option_types or not assignments, f"--methods {item}: {name} has no options")
    values_by_option: dict[str, list[object]] = {}
    try:
        for assignment in assignments:
            option_text, separator, value_text = assignment.partition("=")
            check_input(separator and value_text, f"write '{assignment}' as OPTION=VALUE or OPTION=VALUE,VALUE,...")
            ((option, _),) = parse_setting(f"{option_text}={value_text.split(',')[0]}", option_types).items()
            check_input(option not in values_by_option, f"{option} is specified twice; list its values with commas")
            texts = [value_text] if get_origin(option_types[option]) is tuple else value_text.split(",")
            values_by_option[option] = [parse_setting(f"{option}={text}", option_types)[option] for text in texts]
    except InputError as error:
        raise InputError(f"--methods {item}: {error}") from None
    size = math.prod(map(len, values_by_option.values()))
    check_input(size <= MAX_SWEEP_SIZE, f"--methods {item} has {size} combinations; the limit is {MAX_SWEEP_SIZE}")
    return [tuple(sorted(zip(values_by_option, values))) for values in product(*values_by_option.values())]
