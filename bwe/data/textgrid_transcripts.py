"""Reading the utterances of a Praat TextGrid: which tiers are speech, and whose."""

import codecs
import re
from collections.abc import Collection, Sequence
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from bwe.errors import InputError, check_input, format_truncated_list

TEXTGRID_SUFFIX = ".textgrid"
# A tier of single words is cut into utterances at pauses of this length.
MIN_PAUSE_SECONDS = 0.3
# An utterance made of single words also ends at any word boundary after this duration.
MAX_UTTERANCE_SECONDS = 30.0
# A tier annotates another if it has this share of the other's boundaries.
MIN_SHARED_BOUNDARY_SHARE = 0.9

_TIER_NAME_PATTERN = re.compile(
    r"""(?:(?P<speaker>.*?)[\W_]+)??
    (?: (?P<words>words?|ort(?:-mau)?)
      | (?P<utterances>utterances?|sentences?|phrases?|text|transcripts?|transcriptions?|ortho(?:graphy)?|speech
          |default)
      | (?P<annotation>phones?|phonemes?|phonetic|ipa|syllables?|notes?|comments?|translations?|gloss(?:es)?|noises?
          |events?|silences|(?:kan-)?mau)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_PAUSE_LABELS = ("sil", "sp", "<sil>", "<p:>", "<eps>")
# Praat reads only the strings and the free-standing numbers of a file, so the long and the short format are one.
_VALUE_PATTERN = re.compile(r'"(?:[^"]|"")*+"|<exists>|(?<![^\s=])-?\d*\.?\d+(?:[eE][-+]?\d+)?(?!\S)')


class Interval(NamedTuple):
    start_seconds: float
    end_seconds: float
    text: str


class Tier(NamedTuple):
    name: str
    speaker: str  # empty if the name, such as "words", gives none
    intervals: list[Interval]  # those with a label


def read_speech_tiers(path: Path, selected_names: Collection[str] = ()) -> tuple[list[Tier], list[str]]:
    """Return the tiers that transcribe speech, with an interval for each utterance, and the other tiers' names.

    `selected_names` overrides the choice, which is otherwise made from the tiers' names.
    """
    intervals_by_name = _read_interval_tiers(path)
    selected_keys = {name.casefold() for name in selected_names}
    tiers = []
    word_tiers = []
    for name, intervals in intervals_by_name.items():
        match = _TIER_NAME_PATTERN.fullmatch(name)
        is_speech = name.casefold() in selected_keys if selected_keys else not (match and match["annotation"])
        if is_speech and intervals:
            speaker = (match["speaker"] or "") if match else name
            if match and match["words"]:
                word_tiers.append(Tier(name, speaker, _join_words(intervals)))
            else:
                tiers.append(Tier(name, speaker, intervals))
    # A word tier repeats the utterance tier of its speaker; one without a speaker repeats any.
    speakers = {tier.speaker for tier in tiers}
    tiers += [tier for tier in word_tiers if not (tier.speaker in speakers if tier.speaker else speakers)]
    if not selected_keys:
        _require_independent_tiers(path, tiers)
    used_names = {tier.name for tier in tiers}
    return tiers, [name for name, intervals in intervals_by_name.items() if intervals and name not in used_names]


def _read_interval_tiers(path: Path) -> dict[str, list[Interval]]:
    """Return tier name -> labelled intervals."""
    from praatio.utilities.textgrid_io import parseTextgridStr

    values = _read_values(path)
    try:
        # praatio's reader of the long format fails on times such as 5e-05, and on labels that contain "item [".
        short_text = "\n".join(['"ooTextFile short"', '"TextGrid"', "", *values[2:], ""])
        all_tiers = parseTextgridStr(short_text, includeEmptyIntervals=True)["tiers"]
        # It also stops without an error at a malformed or missing interval.
        size_fields = [values[index + 4] for index, value in enumerate(values) if value == '"IntervalTier"']
        declared_counts = list(map(int, [values[5], *size_fields]))
        tiers = [tier for tier in all_tiers if tier["class"] == "IntervalTier"]
        all_intervals = [
            [Interval(float(start), float(end), " ".join(label.split())) for start, end, label in tier["entries"]]
            for tier in tiers
        ]
    except Exception:  # praatio's parser has no single exception for malformed input
        raise InputError(f"{path} is damaged or no TextGrid; in Praat, use 'Save as text file'") from None
    actual_counts = [len(all_tiers), *map(len, all_intervals)]
    check_input(
        actual_counts == declared_counts,
        f"{path} declares {declared_counts} tiers and intervals but has {actual_counts}; it is truncated or damaged",
    )
    intervals_by_name: dict[str, list[Interval]] = {}
    for tier, intervals in zip(tiers, all_intervals):
        labelled = [interval for interval in intervals if interval.text and interval.text.lower() not in _PAUSE_LABELS]
        name = tier["name"].strip()
        check_input(not (labelled and intervals_by_name.get(name)), f"{path} has two tiers named '{name}'; rename one")
        for start_seconds, end_seconds, label in labelled:
            check_input(start_seconds < end_seconds, f"{path}: '{label[:40]}' does not end after its start; correct it")
        intervals_by_name[name] = labelled or intervals_by_name.get(name, [])
    return intervals_by_name


def _read_values(path: Path) -> list[str]:
    data = path.read_bytes()
    # Praat's own default is UTF-16 whenever a label is not ASCII.
    is_utf16 = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is neither UTF-8 nor UTF-16 text; in Praat, use 'Save as text file'") from None
    return _VALUE_PATTERN.findall(text)


def _join_words(words: Sequence[Interval]) -> list[Interval]:
    utterances = [words[0]]
    for word in words[1:]:
        start_seconds, end_seconds, text = utterances[-1]
        is_after_pause = word.start_seconds - end_seconds >= MIN_PAUSE_SECONDS
        if is_after_pause or word.end_seconds - start_seconds > MAX_UTTERANCE_SECONDS:
            utterances.append(word)
        else:
            utterances[-1] = Interval(start_seconds, word.end_seconds, f"{text} {word.text}")
    return utterances


def _require_independent_tiers(path: Path, tiers: Sequence[Tier]) -> None:
    """Refuse a tier that has another's boundaries: it may be a translation or a phone tier, and not a speaker."""
    # Starts and ends are distinguished, since one speaker's turn may start where another's ends.
    boundaries = {
        tier.name: {boundary for start, end, _ in tier.intervals for boundary in (("start", start), ("end", end))}
        for tier in tiers
    }
    for first, second in permutations(boundaries, 2):
        check_input(
            len(boundaries[first] & boundaries[second]) < MIN_SHARED_BOUNDARY_SHARE * len(boundaries[first]),
            f"{path}: the tiers '{first}' and '{second}' have the same boundaries, so one may annotate the other; "
            f"name each tier of speech with --tier (it has {format_truncated_list(boundaries)})",
        )
