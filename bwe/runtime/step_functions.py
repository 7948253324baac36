"""`declare_step`, which converts the arguments of a command's function for Python callers, and the type `StrPath`."""

import inspect
import os
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from pathlib import Path
from typing import Any, get_args

type StrPath = str | os.PathLike[str]


def declare_step[**Parameters, Result](function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Accept a str for each Path parameter of `function`, and give each omitted options dataclass its defaults."""

    @wraps(function)
    def call_step(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        signature = inspect.signature(function)
        bound = signature.bind_partial(*arguments, **keywords)
        for name, parameter in signature.parameters.items():
            if name in bound.arguments:
                if _is_path_type(parameter.annotation):
                    bound.arguments[name] = _convert_to_path(bound.arguments[name])
            elif isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
                bound.arguments[name] = parameter.annotation()
        return function(*bound.args, **bound.kwargs)

    return call_step


def _is_path_type(annotation: Any) -> bool:
    return annotation is Path or any(map(_is_path_type, get_args(annotation)))


def _convert_to_path(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return tuple(map(Path, value))
    return None if value is None else Path(value)
