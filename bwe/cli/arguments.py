"""Calls a function from command-line arguments, by its signature and with Kaldi's conventions.

Positional parameters are arguments, keyword-only ones are options, and a dataclass contributes its fields as options.
Each is `Annotated[type, help]`. Options are `--name value` or `--name=value`, with `-` or `_`; booleans take `true` or
`false`; `--config` files load first, so that the command line overrides them.
"""

import argparse
import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn, Self, get_args

from bwe.cli.kaldi_options import KaldiOption
from bwe.errors import InputError, check_input
from bwe.runtime.options import BARE, REPEATED, format_flag, format_value, merge_configs, parse_value


class _Option(NamedTuple):
    value_type: Any
    help_text: str
    markers: tuple[str, ...]
    default: Any

    @classmethod
    def from_annotation(cls, annotation: Any, default: Any) -> Self:
        value_type, help_text, *markers = get_args(annotation)
        return cls(value_type, help_text, tuple(markers), default)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\n{self.format_usage().strip()}\nAdd --help for the options.")


def invoke_command(
    function: Callable[..., object],
    program: str,
    arguments: list[str],
    kaldi_options: Mapping[str, KaldiOption] = MappingProxyType({}),
) -> None:
    """Call `function`. Those of `kaldi_options` that it lacks are checked, and not passed to it."""
    positionals: list[inspect.Parameter] = []
    options: dict[str, _Option] = {}
    dataclass_by_parameter: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if is_dataclass(parameter.annotation):
            dataclass_by_parameter[name] = parameter.annotation
            for field in fields(parameter.annotation):
                options[field.name] = _Option.from_annotation(field.type, field.default)
        elif parameter.kind == parameter.KEYWORD_ONLY:
            options[name] = _Option.from_annotation(parameter.annotation, parameter.default)
        else:
            positionals.append(parameter)
    extra_options = {name: option for name, option in kaldi_options.items() if name not in options}
    for name, option in extra_options.items():
        options[name] = _Option(str, argparse.SUPPRESS, (BARE,) if option.is_bare else (), None)

    parser = _build_parser(function, program, positionals, options)
    texts = vars(parser.parse_args(_normalise_arguments(arguments, options, program)))
    keywords = _convert_options(options, texts)
    for name in extra_options.keys() & keywords.keys():
        extra_options[name].check_value(name, keywords.pop(name))
    for name, options_class in dataclass_by_parameter.items():
        field_names = [field.name for field in fields(options_class) if field.name in keywords]
        keywords[name] = options_class(**{field_name: keywords.pop(field_name) for field_name in field_names})
    function(*_convert_positionals(positionals, texts), **keywords)


def parse_known_option(arguments: list[str], name: str, default: str) -> str:
    """Return one option's value, for a command whose other options depend on it."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument(format_flag(name), default=default)
    return getattr(parser.parse_known_args(arguments)[0], name)


def _build_parser(
    function: Callable[..., object], program: str, positionals: list[inspect.Parameter], options: dict[str, _Option]
) -> _Parser:
    usage = " ".join([program, "[options]", *map(_format_usage, positionals)])
    parser = _Parser(
        program,
        usage.replace("%", "%%"),
        inspect.getdoc(function),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    for parameter in positionals:
        help_text = get_args(parameter.annotation)[1]
        parser.add_argument(
            parameter.name, metavar=_get_metavar(parameter), nargs=_get_nargs(parameter), help=help_text
        )
    for name, option in options.items():
        if BARE in option.markers:
            parser.add_argument(format_flag(name), action="append_const", const="true", help=option.help_text)
        else:
            default_text = "" if option.default in (None, "", ()) else f" (default: {format_value(option.default)})"
            help_text = (option.help_text + default_text).replace("%", "%%")
            parser.add_argument(format_flag(name), action="append", metavar="X", help=help_text)
    if options:
        parser.add_argument("--config", action="append", metavar="FILE", help="file of --name=value lines")
    return parser


def _get_metavar(parameter: inspect.Parameter) -> str:
    return parameter.name.upper().replace("_", "-")


def _get_nargs(parameter: inspect.Parameter) -> Any:
    if parameter.kind == parameter.VAR_POSITIONAL:
        return "+"
    return None if parameter.default is parameter.empty else "?"


def _format_usage(parameter: inspect.Parameter) -> str:
    template = {"+": "{}...", "?": "[{}]", None: "{}"}[_get_nargs(parameter)]
    return template.format(_get_metavar(parameter))


def _normalise_arguments(arguments: list[str], options: dict[str, _Option], program: str) -> list[str]:
    """Rewrite `--a_b value` as `--a-b=value`, since Kaldi's values may start with dashes, and put options first."""
    option_arguments: list[str] = []
    positional_arguments: list[str] = []
    remaining_arguments = iter(arguments)
    for argument in remaining_arguments:
        if argument == "--":
            positional_arguments += remaining_arguments
        elif argument in ("-h", "--help"):
            option_arguments.append(argument)
        elif argument.startswith("--"):
            name, separator, inline_value = argument[2:].partition("=")
            name = name.replace("-", "_")
            flag = format_flag(name)
            check_input(name in options or name == "config", f"{flag} is not supported; see {program} --help")
            if name in options and BARE in options[name].markers:
                option_arguments.append(flag + separator + inline_value)
            else:
                value = inline_value if separator else next(remaining_arguments, None)
                check_input(value not in (None, "--"), f"{flag} needs a value")
                option_arguments.append(f"{flag}={value}")
        else:
            positional_arguments.append(argument)
    return [*option_arguments, "--", *positional_arguments] if positional_arguments else option_arguments


def _convert_options(options: dict[str, _Option], texts: dict[str, Any]) -> dict[str, Any]:
    option_types = {name: option.value_type for name, option in options.items()}
    values = merge_configs(map(Path, texts.get("config", [])), option_types)
    for name in options.keys() & texts.keys():
        flag = format_flag(name)
        value_type = options[name].value_type
        if REPEATED in options[name].markers:
            values[name] = tuple(_convert_text(flag, get_args(value_type)[0], text) for text in texts[name])
        else:
            check_input(len(set(texts[name])) == 1, f"{flag} is given as {' and '.join(texts[name])}; specify it once")
            values[name] = _convert_text(flag, value_type, texts[name][0])
    return values


def _convert_positionals(positionals: list[inspect.Parameter], texts: dict[str, Any]) -> list[Any]:
    values = []
    for parameter in positionals:
        if parameter.name in texts:
            is_variadic = parameter.kind == parameter.VAR_POSITIONAL
            for text in texts[parameter.name] if is_variadic else [texts[parameter.name]]:
                values.append(_convert_text(_get_metavar(parameter), get_args(parameter.annotation)[0], text))
    return values


def _convert_text(label: str, value_type: Any, text: str) -> Any:
    try:
        return parse_value(value_type, text)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
