"""Parsing and validation of --method: a key of METHODS, or an external extender's spec. NumPy is not imported."""

import importlib.util
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from bwe.audio.channel_names import Channel
from bwe.errors import InputError, check_input, format_truncated_list
from bwe.extend.options import METHODS, get_synthesis_options, is_trainer_installed
from bwe.runtime.fingerprints import create_volatile_fingerprint, get_file_identity
from bwe.runtime.options import format_flag
from bwe.runtime.step_functions import StrPath

SPEC_FORMS = "cmd:'PROGRAM {in} {out}', dir:DIRECTORY or py:MODULE:FACTORY"
SPEC_KINDS = ("cmd", "dir", "py")


def validate_method_arguments(
    method: str, model_directory: StrPath | None, channel: Channel | None, overrides: Mapping[str, object]
) -> None:
    """Raise InputError if `method` is unknown, or does not accept one of the other arguments."""
    if method in METHODS:
        check_input(
            model_directory is None or METHODS[method].model, f"--method {method} has no trained model; omit --model"
        )
    else:
        split_spec(method)
        check_input(model_directory is None, "--model is for built-in methods; an external extender loads its model")
        check_input(channel is None, "--channel is for built-in methods; configure an external extender directly")
    valid_names = sorted(get_synthesis_options(method))
    invalid_flags = format_truncated_list(map(format_flag, sorted(overrides.keys() - set(valid_names))))
    valid_flags = format_truncated_list(map(format_flag, valid_names)) or "nothing"
    check_input(
        not invalid_flags, f"{method} cannot change {invalid_flags} without training; it can change {valid_flags}"
    )


def validate_training_arguments(method: str, recogniser: StrPath | None = None, lang: StrPath | None = None) -> None:
    """Raise InputError unless `method`, a key of METHODS, can be trained here with these arguments."""
    entry = METHODS[method]
    check_input(
        not entry.is_network or is_trainer_installed(method),
        f"training {method} needs PyTorch; run: pip install '.[train]'. To use the shipped network, omit --model",
    )
    if entry.needs_recogniser:
        check_input(
            recogniser and lang,
            f"{method} is trained for a recogniser; give train-extender --recogniser MODEL_DIR and --lang LANG_DIR",
        )
    else:
        check_input(
            not recogniser and not lang, f"{method} is not trained for a recogniser; omit --recogniser and --lang"
        )


def find_plugins() -> dict[str, str]:
    """Return the name and py: spec of each installed entry point in the group `bwe.extenders`."""
    from importlib.metadata import entry_points

    return {entry_point.name: f"py:{entry_point.value}" for entry_point in entry_points(group="bwe.extenders")}


def split_spec(spec: str) -> tuple[str, str]:
    """Return the kind, one of SPEC_KINDS, and the text after its colon. `spec` may be an entry point's name."""
    resolved_spec = spec if ":" in spec else find_plugins().get(spec, spec)
    kind, _, argument = resolved_spec.partition(":")
    check_input(kind in SPEC_KINDS and argument, f"unknown extender '{spec}'; use {', '.join(METHODS)}, {SPEC_FORMS}")
    return kind, argument


def parse_command(command: str) -> list[str]:
    """Return the arguments of a cmd: spec, with their {in} and {out} placeholders."""
    try:
        arguments = shlex.split(command)
    except ValueError as error:
        raise InputError(f"cannot parse the command {command}: {error}") from None
    check_input("{in}" in command and "{out}" in command, f"the command '{command}' needs both {{in}} and {{out}}")
    program = arguments[0]
    check_input(shutil.which(program), f"cannot find the program '{program}'; specify its path, and make it executable")
    return arguments


def require_factory_module(factory_path: str) -> None:
    """Check that the top-level package of MODULE:FACTORY exists, without importing it.

    The current directory is added to sys.path, as by `python -m`.
    """
    check_input(":" in factory_path and factory_path[0] not in ".:", f"write py:MODULE:FACTORY, not py:{factory_path}")
    if "" not in sys.path:
        sys.path.append("")
    module_name = factory_path.partition(":")[0]
    package_name = module_name.partition(".")[0]
    check_input(
        package_name in sys.modules or importlib.util.find_spec(package_name),
        f"cannot find the module '{module_name}'; install it, or add its directory to PYTHONPATH",
    )


def list_directory_files(directory: str) -> list[Path]:
    """Return the sorted files of a dir: spec."""
    check_input(Path(directory).is_dir(), f"{directory} is not a directory; specify the one with the extended audio")
    return [path for path in sorted(Path(directory).iterdir()) if not path.is_dir()]


def fingerprint_spec(spec: str) -> list[str]:
    """Return fingerprints that change whenever the extender's output may. Raise InputError if `spec` is invalid.

    A program or a Python object can read any file, so its fingerprint differs on every call.
    """
    kind, argument = split_spec(spec)
    if kind == "dir":
        return [f"{path} {get_file_identity(path)}" for path in list_directory_files(argument)]
    if kind == "py":
        require_factory_module(argument)
    else:
        parse_command(argument)
    return [create_volatile_fingerprint()]
