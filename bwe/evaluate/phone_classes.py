"""The manner class of each phone of a lexicon, in ARPAbet (CMUdict, BEEP, TIMIT) or the IPA."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

OTHER_CLASS = "other"
# In table order.
PHONE_CLASSES = ("fricative", "affricate", "stop", "nasal", "approximant", "vowel", OTHER_CLASS)

_ARPABET_PHONES = {
    "fricative": "F V TH DH S Z SH ZH HH HV H",
    "affricate": "CH JH",
    "stop": "P B T D K G DX Q PCL BCL TCL DCL KCL GCL",
    "nasal": "M N NG EM EN ENG NX",
    "approximant": "L R W Y EL WH",
    "vowel": "AA AE AH AO AW AX AXR AX-H AY EA EH ER EY IA IH IX IY OH OW OY UA UH UW UX",
}
_IPA_LETTERS = {
    "fricative": "fvθðszʃʒhɦxɣçʝɸβʂʐɕʑχʁħʕɬɮ",
    "affricate": "ʧʤʦʣʨʥ",
    "stop": "pbtdkgɡʔcɟqɢʈɖɓɗɠɾɽ",
    "nasal": "mnŋɲɳɴɱ",
    "approximant": "lɫrɹɻwjɥʍʋɰʎɭʟʀ",
    "vowel": "aeiouyæɐɑɒɔəɚɘɛɜɝɞɤɨɪɯɵøœɶʉʊʌʏᵻ",
}
_CLASS_BY_ARPABET_PHONE = {phone: name for name, phones in _ARPABET_PHONES.items() for phone in phones.split()}
_CLASS_BY_IPA_LETTER = {letter: name for name, letters in _IPA_LETTERS.items() for letter in letters}
_IPA_STRESS_MARKS = str.maketrans("", "", "\u02c8\u02cc")
# Longer sequences of letters are words, as in a whole-word lexicon.
MAX_IPA_LETTER_COUNT = 3


class Phone(NamedTuple):
    name: str  # without stress
    phone_class: str  # one of PHONE_CLASSES


def classify_phones(symbols: Iterable[str]) -> dict[str, Phone]:
    """Return symbol -> phone for all the symbols of a lexicon, in the alphabet that covers more of them.

    The alphabets conflict: `y` is an approximant in BEEP and a vowel in the IPA. If neither covers over half of
    `symbols`, the matches are coincidences, and every symbol is in OTHER_CLASS.
    """
    symbols = set(symbols)
    candidates = [{symbol: _parse_ipa(symbol) for symbol in symbols}]
    # SAMPA distinguishes t from T. ARPAbet is written in one letter case.
    if not any(len(symbol) == 1 and symbol.islower() and symbol.upper() in symbols for symbol in symbols):
        candidates.insert(0, {symbol: _parse_arpabet(symbol) for symbol in symbols})
    phones = max(candidates, key=_count_classified)
    if 2 * _count_classified(phones) > len(symbols):
        return phones
    return {symbol: Phone(symbol, OTHER_CLASS) for symbol in symbols}


def _count_classified(phones: dict[str, Phone]) -> int:
    return sum(phone.phone_class != OTHER_CLASS for phone in phones.values())


def _parse_arpabet(symbol: str) -> Phone:
    name = symbol.rstrip("012")
    phone_class = _CLASS_BY_ARPABET_PHONE.get(name.upper())
    return Phone(name, phone_class) if phone_class else Phone(symbol, OTHER_CLASS)


def _parse_ipa(symbol: str) -> Phone:
    """Diacritics, length marks and tone digits do not affect the class."""
    name = symbol.translate(_IPA_STRESS_MARKS) or symbol
    letters = [
        character if character in _CLASS_BY_IPA_LETTER else unicodedata.normalize("NFD", character)[0]
        for character in unicodedata.normalize("NFC", name)
        if unicodedata.category(character) in ("Ll", "Lo", "Lu")
    ]
    match [_CLASS_BY_IPA_LETTER.get(letter, OTHER_CLASS) for letter in letters]:
        case [phone_class]:
            return Phone(name, phone_class)
        case ["stop", "fricative"]:
            return Phone(name, "affricate")
        case ["vowel", *offglides] if len(letters) <= MAX_IPA_LETTER_COUNT and {*offglides} <= {"vowel", "approximant"}:
            return Phone(name, "vowel")
    return Phone(name, OTHER_CLASS)
