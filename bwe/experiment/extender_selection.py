"""Which extenders the bandwidth study runs: built-in methods with their options, entry points and --extender specs."""

import importlib.util
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from bwe.errors import check_input, format_truncated_list
from bwe.experiment.condition import Transform
from bwe.experiment.sweeps import expand_sweep
from bwe.experiment.voice_options import Parameter
from bwe.extend import specs
from bwe.extend.options import METHODS, SYNTHESIS_OPTIONS
from bwe.runtime.options import get_option_types

# Conditions that a study computes whatever --methods says.
BASELINE_NAMES = ("wb", "nb", "nbi", "baseline")
# Noise with the envelope of the wideband original: a bound on the envelope methods.
ORACLE_NAME = "oracle"
MAX_LISTED_NAMES = 30


@dataclass(frozen=True)
class SelectedExtender:
    transform: Transform  # of its condition
    method: str  # ORACLE_NAME, or --method of `bwe extend`: a key of METHODS or an external extender's spec

    @property
    def is_builtin(self) -> bool:
        return self.method in METHODS

    @property
    def trained_method(self) -> str | None:
        """The method whose trained model it uses."""
        return METHODS[self.method].model if self.is_builtin else None

    @property
    def training_options(self) -> dict[str, object]:
        return {name: value for name, value in self.transform.options if name not in SYNTHESIS_OPTIONS}

    @property
    def synthesis_options(self) -> dict[str, object]:
        return {name: value for name, value in self.transform.options if name in SYNTHESIS_OPTIONS}

    @property
    def is_tunable(self) -> bool:
        """Tuning could change a training option that the user specified."""
        return self.is_builtin and bool(METHODS[self.method].sweep) and not self.training_options

    @property
    def is_precomputed(self) -> bool:
        return self.method.startswith("dir:")


INTERPOLATION = SelectedExtender(Transform("nbi"), "nbi")


def select_extenders(methods: Sequence[str], external_specs: Iterable[str] = ()) -> list[SelectedExtender]:
    """The extenders in `methods` (none selects all that are installed), then each NAME=SPEC. `nbi` is not listed."""
    requested_items = [item.lower() for item in methods]
    plugins = specs.find_plugins()
    reserved_names = {*METHODS, *BASELINE_NAMES, ORACLE_NAME, *get_args(Parameter)}
    for name, spec in plugins.items():
        if not requested_items or name.lower() in requested_items:
            _reserve_name(name, reserved_names, f"the entry point {spec}")
    extenders = _select_installed_extenders(requested_items, plugins)

    reserved_names |= {name.casefold() for name in plugins}
    for assignment in external_specs:
        name, _, spec = assignment.partition("=")
        _reserve_name(name, reserved_names, "--extender NAME=SPEC")
        check_input("\n" not in spec, "--extender: write the command on one line")
        specs.fingerprint_spec(spec)  # raises InputError if the spec is unusable
        extenders.append(SelectedExtender(Transform(name), spec))
    return extenders


def _select_installed_extenders(requested_items: Sequence[str], plugins: Mapping[str, str]) -> list[SelectedExtender]:
    unavailable_names = {
        name
        for name, method in METHODS.items()
        if method.required_module and not importlib.util.find_spec(method.required_module)
    }
    names_by_lowercase = {name.lower(): name for name in (*METHODS, ORACLE_NAME, *plugins)}
    valid_names = format_truncated_list(names_by_lowercase.values(), MAX_LISTED_NAMES)
    default_names = [name for name in names_by_lowercase if name not in unavailable_names]
    extenders = []
    for item in requested_items or default_names:
        key = item.partition(":")[0]
        check_input(key in (*names_by_lowercase, "wb", "nb"), f"unknown method '{key}'; use {valid_names}")
        check_input(key not in unavailable_names, f"{key} needs its extra; run: pip install '.[{key}]'")
        option_types = get_option_types(METHODS[key].options_class) if key in METHODS else {}
        for option_values in expand_sweep(item, option_types):
            if key not in BASELINE_NAMES:
                name = names_by_lowercase[key]
                extenders.append(SelectedExtender(Transform(name, option_values), plugins.get(name, name)))
    return list(dict.fromkeys(extenders))


def _reserve_name(name: str, reserved_names: set[str], origin: str) -> None:
    """A condition's name is part of directory names, which some file systems compare without letter case."""
    check_input(
        re.fullmatch(r"[A-Za-z0-9][\w.-]*", name), f"{origin}: '{name}' is not a valid name; use letters, digits, _ . -"
    )
    check_input(name.casefold() not in reserved_names, f"{origin}: the name '{name}' is taken; choose another")
    reserved_names.add(name.casefold())
