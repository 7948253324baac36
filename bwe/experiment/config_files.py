"""A study's conf files: which file is in effect, and how its options reach a step function."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

from bwe.errors import check_input, format_truncated_list
from bwe.extend.options import METHODS, SYNTHESIS_OPTIONS
from bwe.runtime.options import get_option_types, merge_configs, read_config

# Methods whose model, if any, is trained under another name. Their conf files hold synthesis options.
SYNTHESIS_METHODS = [name for name, method in METHODS.items() if name not in ("nbi", method.model)]
MAX_LISTED_NAMES = 30


@dataclass(frozen=True)
class ConfigFiles:
    """Files in `override_directory` replace those of the same name in `default_directory` and its paper/."""

    default_directory: Path
    override_directory: Path | None = None

    def list_paths(self) -> dict[str, Path]:
        """File name -> the path in effect, which for an extender may not exist.

        Raises InputError for a file in `override_directory` that no stage reads.
        """
        paths = {f"{name}.conf": self.default_directory / f"{name}.conf" for name in METHODS if name != "nbi"}
        paths |= {path.name: path for path in self.default_directory.glob("paper/*.conf") if path.stem not in METHODS}
        paths |= {path.name: path for path in self.default_directory.glob("*.conf")}
        if self.override_directory is None:
            return paths
        check_input(self.override_directory.is_dir(), f"--conf: {self.override_directory} is not a directory")
        valid_names = format_truncated_list(sorted(paths), MAX_LISTED_NAMES)
        for path in sorted(self.override_directory.glob("[!.]*")):
            if not path.is_dir():
                check_input(path.name in paths, f"--conf: no stage reads {path}; the names are {valid_names}")
                check_input(path.is_file(), f"--conf: {path} is not a regular file; check the link")
                paths[path.name] = path
        return paths

    def get_path(self, file_name: str) -> Path:
        return self.list_paths().get(file_name, self.default_directory / file_name)

    def read_synthesis_options(self, method: str) -> dict[str, object]:
        """The values in the conf file of one of SYNTHESIS_METHODS; none for other methods."""
        path = self.get_path(f"{method}.conf")
        if method not in SYNTHESIS_METHODS or not path.is_file():
            return {}
        option_types = get_option_types(METHODS[method].options_class)
        return read_config(path, {name: option_types[name] for name in option_types if name in SYNTHESIS_OPTIONS})


def apply_config[Result](
    step: Callable[..., Result], *config_paths: Path, options_class: type | None = None
) -> partial[Result]:
    """Bind the values in conf files to the keyword-only parameters of `step`, as its command's --config does.

    A later file overrides an earlier one, and the caller's keywords override both. `options_class` is the type of
    the parameter `options`, where the signature leaves that open.
    """
    annotations = {
        name: parameter.annotation
        for name, parameter in inspect.signature(step).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }
    if options_class:
        annotations["options"] = options_class
    option_classes: dict[str, Any] = {
        name: annotation for name, annotation in annotations.items() if is_dataclass(annotation)
    }
    option_types = {
        name: get_args(annotation)[0] if hasattr(annotation, "__metadata__") else annotation
        for name, annotation in annotations.items()
        if name not in option_classes
    }
    for option_class in option_classes.values():
        option_types |= get_option_types(option_class)

    keywords = merge_configs(config_paths, option_types)
    for name, option_class in option_classes.items():
        field_values = {field: keywords.pop(field) for field in get_option_types(option_class) if field in keywords}
        keywords[name] = option_class(**field_values)
    return partial(step, **keywords)
