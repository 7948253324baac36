"""Reading Transcriber's `.trs` files."""

import math
from dataclasses import dataclass
from pathlib import Path
from xml.parsers import expat

from bwe.errors import InputError, check_input


@dataclass
class Interval:
    """The text from one Sync element to the next, or to the end of its turn."""

    start_seconds: float
    end_seconds: float
    text: str = ""
    ends_turn: bool = True


def read_trs(path: Path) -> list[Interval]:
    """Return the intervals in order, omitting untranscribed sections and turns with several speakers.

    The file is decoded with its declared encoding. No DTD or entity is ever loaded.
    """
    handler = _TrsHandler()
    parser = expat.ParserCreate()
    parser.StartElementHandler = handler.start_element
    parser.EndElementHandler = handler.end_element
    parser.CharacterDataHandler = handler.append_text
    parser.EntityDeclHandler = _reject_entity
    parser.SkippedEntityHandler = _reject_entity
    try:
        with path.open("rb") as file:
            parser.ParseFile(file)
        check_input(
            handler.root_tag == "Trans", f"the root element is <{handler.root_tag}>; save the file from Transcriber"
        )
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise InputError(f"{path}:{error.lineno}: {cause}; correct the XML, or its declared encoding") from None
    except (InputError, LookupError, ValueError) as error:  # expat raises the last two for unsupported encodings
        raise InputError(f"{path}:{parser.CurrentLineNumber}: {error}") from None
    return handler.intervals


def _reject_entity(name: str, *_: object) -> None:
    raise InputError(f"the entity '{name}' is not supported; replace it with its text")


class _TrsHandler:
    """The expat callbacks."""

    def __init__(self) -> None:
        self.root_tag = ""
        self.intervals: list[Interval] = []
        self._is_section_transcribed = True
        self._is_in_turn = False

    def start_element(self, tag: str, attributes: dict[str, str]) -> None:
        self.root_tag = self.root_tag or tag
        if tag == "Section":
            self._is_section_transcribed = attributes.get("type") != "nontrans"
        elif tag == "Turn" and self._is_section_transcribed and len(attributes.get("speaker", "").split()) < 2:
            self._start_turn(_parse_seconds(attributes, "startTime"), _parse_seconds(attributes, "endTime"))
        elif tag == "Sync" and self._is_in_turn:
            self._split_last_interval(_parse_seconds(attributes, "time"))
        else:
            self.append_text(" ")  # any other element separates words

    def end_element(self, tag: str) -> None:
        if tag == "Turn":
            self._is_in_turn = False

    def append_text(self, text: str) -> None:
        if self._is_in_turn:
            self.intervals[-1].text += text

    def _start_turn(self, start_seconds: float, end_seconds: float) -> None:
        check_input(
            start_seconds <= end_seconds, f"endTime {end_seconds:g} precedes startTime {start_seconds:g}; correct them"
        )
        self.intervals.append(Interval(start_seconds, end_seconds))
        self._is_in_turn = True

    def _split_last_interval(self, sync_seconds: float) -> None:
        previous = self.intervals[-1]
        check_input(
            sync_seconds >= previous.start_seconds,
            f"the time {sync_seconds:g} s precedes the previous one, {previous.start_seconds:g} s; correct it",
        )
        self.intervals.append(Interval(sync_seconds, max(previous.end_seconds, sync_seconds)))
        previous.end_seconds = sync_seconds
        previous.ends_turn = False


def _parse_seconds(attributes: dict[str, str], attribute_name: str) -> float:
    text = attributes.get(attribute_name, "")
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    check_input(0 <= seconds < math.inf, f"{attribute_name} must be a number of seconds such as 1.25, not '{text}'")
    return seconds
