"""Dividing text into words and tags by Unicode properties. `normalisation` is the interface."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import regex

from bwe.data.words import Vocabulary, remove_format_characters

# Parentheses also enclose speech, so they mark an annotation only if they name one of these events.
_EVENT = r"""(?i:(?:laugh|giggl|chuckl|cough|sigh|sneez|sniff|breath|whisper|mumbl|nois|paus)(?:e?[sd]?|ing|ter)
    |inaudible|unintelligible|indistinct|unclear|crosstalk|applause|music|silence|throat|crying|cries)"""
_TAG = rf"""\[{{1,2}}[^\[\]]*+\]{{1,2}} | ［[^［］]*］ | 【[^【】]*】 | <[^\s<>]+>
    | (?<!\S)(?:\+\+\w+\+\+ | !(?i:sil))(?!\S)
    | \({{1,2}}(?:\w+\ ){{0,2}}{_EVENT}(?:\ \w+){{0,2}}\){{1,2}} | (?<!\S)\*(?:\w+\ )?{_EVENT}\*"""
# In a transliteration, these brackets are letters.
_ORTHOGRAPHIC_TAG = r"\{[^{}]*\} | <\p{L}[^<>]*(?<!\s)>"

# Letters, marks, numbers, joiners, the symbols that can be read aloud, and the few such signs in category P
_WORD_CHARACTERS = r"[[\p{L}\p{M}\p{N}\p{Cf}\p{Co}\p{Cn}\p{Sc}\p{Sm}\p{So}%‰‱٪％&＆@§′″]--[<>＜＞|｜~～♩-♬]]"
_TRANSLITERATION_CHARACTERS = r"[<>|~{}*^`_']"
_EMOJI = r"[[\p{Extended_Pictographic}\p{Regional_Indicator}]--[\p{P}\p{L}♩-♬]]"

# English and Dutch words whose first apostrophe is no opening quote
_ELISION = r"(?i:em|im|er|ere|e|tis|twas|twere|twill|cause|cos|coz|til|till|bout|round|kay|n|t|s|k|\d\ds?)\b"
_OPENING_QUOTE = rf"(?<![\w'])'(?!{_ELISION})(?=\w)"
_QUOTED_TEXT = rf"(?:(?!{_OPENING_QUOTE}).)+?"
# A closing quote after punctuation is preferred to an earlier apostrophe, as in: 'I am goin' home,' she said.
_QUOTATION_PATTERN = regex.compile(
    rf"""(?|{_OPENING_QUOTE}({_QUOTED_TEXT}(?<=\p{{Term}}))'(?!\w) | {_OPENING_QUOTE}({_QUOTED_TEXT})(?<=\w)'(?!\w)
    | (?<![\w'])'(\w\w+)'(?!\w) | {_OPENING_QUOTE}(\p{{Lu}}\p{{Ll}}))""",
    regex.VERBOSE | regex.DOTALL,
)
# Quotation marks, and between letters the accent that is typed for an apostrophe
_APOSTROPHE_PATTERN = regex.compile(r"[‘’]|(?<=\p{L})´(?=\p{L})")
# Armenian writes its question, exclamation and emphasis marks inside words.
_ARMENIAN_MARK_PATTERN = regex.compile("[\u055b\u055c\u055e]")


class Token(NamedTuple):
    text: str
    is_tag: bool = False  # a noise tag or an annotation


def split_tokens(text: str, is_transliteration: bool = False, vocabulary: Vocabulary | None = None) -> Iterator[Token]:
    """Yield the words and tags of `text`. A token between spaces that is in `vocabulary` keeps its punctuation."""
    text = _APOSTROPHE_PATTERN.sub("'", _ARMENIAN_MARK_PATTERN.sub("", text))
    text = " ".join(filter(None, map(remove_format_characters, text.replace("\u200b", " ").split())))
    text = unicodedata.normalize("NFC", text)
    if not is_transliteration:
        text = _QUOTATION_PATTERN.sub(r"\1", text.replace("`", "'").replace("''", '"'))
    token_pattern = _compile_token_pattern(is_transliteration)
    chunk_start = 0
    position = 0
    for chunk in text.split(" "):
        chunk_end = chunk_start + len(chunk)
        # A tag may have extended over this chunk.
        position = max(position, chunk_start)
        if position == chunk_start and (chunk.isalpha() or (vocabulary and chunk in vocabulary)):
            yield Token(chunk)
            position = chunk_end
        while position < chunk_end:
            match = token_pattern.match(text, position)
            position = match.end() if match else position + 1
            if match:
                yield Token("_".join(match[0].split()), match.lastgroup == "tag")
        chunk_start = chunk_end + 1


@cache
def _compile_token_pattern(is_transliteration: bool) -> regex.Pattern[str]:
    tag = _TAG if is_transliteration else f"{_TAG} | {_ORTHOGRAPHIC_TAG}"
    extra_characters = _TRANSLITERATION_CHARACTERS if is_transliteration else ""
    character = f"[[{_WORD_CHARACTERS}{extra_characters}]--{_EMOJI}]"
    prefix = r"(?<![\w'.-])(?:[-.](?=\d) | ' | \#(?=\w))"
    abbreviation = r"\p{LC}(?:\.\p{LC}(?![\p{L}\p{M}]))++\.? | \p{Lu}\p{Ll}\.\p{Lu}\."
    infix = r"[-‐‑'_/·׳״] | (?<=\d)[.,:٫٬](?=\d)"
    suffix = r"[׳'] | (?<=\p{LC})\#"
    stem = rf"{abbreviation} | (?!\p{{Cf}}){character}++"
    word = rf"(?:{prefix})? (?:{stem}) (?:(?:{infix}){character}++)* (?:{suffix})?"
    comparison = r"(?<=\d\ ?)[<>](?=\ ?\d)"
    emoji = rf"(?={_EMOJI})\X"
    return regex.compile(f"(?P<tag>{tag}) | {word} | {comparison} | {emoji}", regex.VERBOSE | regex.VERSION1)
