"""Synthesis targets for each ARPAbet phone. The values are approximate, for an adult male vocal tract."""

from typing import NamedTuple

# F1, F2 and F3 in Hz.
type Formants = tuple[float, float, float]


class PhoneTarget(NamedTuple):
    """One steady-state segment of a phone. `voicing`, `aspiration` and `frication` are source amplitudes."""

    duration_seconds: float
    f1_hz: float
    f2_hz: float
    f3_hz: float
    voicing: float = 0.0
    aspiration: float = 0.0
    frication: float = 0.0
    frication_centre_hz: float = 4500.0
    frication_bandwidth_hz: float = 3000.0


class Constriction(NamedTuple):
    """A place of articulation: its formant loci, and the amplitude and spectrum of its frication noise."""

    formants: Formants
    frication: float
    frication_centre_hz: float
    frication_bandwidth_hz: float


LABIAL = Constriction((280, 1000, 2250), 0.05, 4200, 5000)
DENTAL = Constriction((290, 1450, 2600), 0.07, 6600, 2500)
ALVEOLAR = Constriction((280, 1600, 2650), 0.3, 5400, 1100)
POSTALVEOLAR = Constriction((280, 1850, 2600), 0.25, 3100, 1300)
VELAR = Constriction((270, 1950, 2350), 0.15, 2100, 800)
NEUTRAL_FORMANTS = (500, 1450, 2500)


def _build_vowel(duration_seconds: float, *formant_targets: Formants) -> list[PhoneTarget]:
    """A monophthong has one formant target, and a diphthong has two."""
    return [PhoneTarget(duration_seconds / len(formant_targets), *formants, voicing=1) for formants in formant_targets]


def _build_sonorant(formants: Formants, voicing: float) -> list[PhoneTarget]:
    return [PhoneTarget(0.07, *formants, voicing=voicing)]


def _build_constriction_target(
    constriction: Constriction, duration_seconds: float, voicing: float, frication: float
) -> PhoneTarget:
    return PhoneTarget(
        duration_seconds,
        *constriction.formants,
        voicing=voicing,
        frication=frication,
        frication_centre_hz=constriction.frication_centre_hz,
        frication_bandwidth_hz=constriction.frication_bandwidth_hz,
    )


def _build_fricative(constriction: Constriction, is_voiced: bool, duration_seconds: float = 0.11) -> list[PhoneTarget]:
    frication = constriction.frication
    if is_voiced:
        return [_build_constriction_target(constriction, 0.75 * duration_seconds, 0.25, 0.6 * frication)]
    return [_build_constriction_target(constriction, duration_seconds, 0, frication)]


def _build_stop(constriction: Constriction, is_voiced: bool, release_seconds: float = 0.025) -> list[PhoneTarget]:
    """A closure, a release burst and, if unvoiced, aspiration. A long release gives an affricate."""
    closure = _build_constriction_target(constriction, 0.05, voicing=0.12 if is_voiced else 0, frication=0)
    targets = [closure, *_build_fricative(constriction, is_voiced, release_seconds)]
    if not is_voiced:
        targets.append(closure._replace(duration_seconds=0.03, aspiration=0.08))
    return targets


PHONE_TARGETS: dict[str, list[PhoneTarget]] = {
    "IY": _build_vowel(0.14, (290, 2250, 2950)),
    "IH": _build_vowel(0.10, (410, 1950, 2600)),
    "EH": _build_vowel(0.11, (550, 1800, 2500)),
    "AE": _build_vowel(0.15, (680, 1680, 2430)),
    "AA": _build_vowel(0.15, (730, 1130, 2480)),
    "AO": _build_vowel(0.15, (580, 880, 2450)),
    "AH": _build_vowel(0.09, (620, 1230, 2450)),
    "UH": _build_vowel(0.10, (450, 1060, 2300)),
    "UW": _build_vowel(0.14, (320, 950, 2250)),
    "ER": _build_vowel(0.14, (480, 1340, 1680)),
    "EY": _build_vowel(0.17, (500, 1850, 2520), (340, 2150, 2750)),
    "AY": _build_vowel(0.20, (710, 1220, 2500), (420, 1900, 2550)),
    "OY": _build_vowel(0.20, (540, 900, 2420), (400, 1850, 2500)),
    "AW": _build_vowel(0.20, (700, 1300, 2500), (440, 950, 2350)),
    "OW": _build_vowel(0.18, (550, 1050, 2380), (420, 850, 2300)),
    "W": _build_sonorant((300, 650, 2200), voicing=0.6),
    "Y": _build_sonorant((270, 2150, 3000), voicing=0.6),
    "R": _build_sonorant((340, 1100, 1450), voicing=0.65),
    "L": _build_sonorant((340, 1080, 2850), voicing=0.6),
    "M": _build_sonorant((250, 1000, 2200), voicing=0.45),
    "N": _build_sonorant((250, 1500, 2600), voicing=0.45),
    "NG": _build_sonorant((250, 2000, 2650), voicing=0.45),
    "HH": [PhoneTarget(0.07, *NEUTRAL_FORMANTS, aspiration=0.08)],
    "F": _build_fricative(LABIAL, is_voiced=False),
    "V": _build_fricative(LABIAL, is_voiced=True),
    "TH": _build_fricative(DENTAL, is_voiced=False),
    "DH": _build_fricative(DENTAL, is_voiced=True),
    "S": _build_fricative(ALVEOLAR, is_voiced=False),
    "Z": _build_fricative(ALVEOLAR, is_voiced=True),
    "SH": _build_fricative(POSTALVEOLAR, is_voiced=False),
    "ZH": _build_fricative(POSTALVEOLAR, is_voiced=True),
    "P": _build_stop(LABIAL, is_voiced=False),
    "B": _build_stop(LABIAL, is_voiced=True),
    "T": _build_stop(ALVEOLAR, is_voiced=False),
    "D": _build_stop(ALVEOLAR, is_voiced=True),
    "K": _build_stop(VELAR, is_voiced=False),
    "G": _build_stop(VELAR, is_voiced=True),
    "CH": _build_stop(POSTALVEOLAR, is_voiced=False, release_seconds=0.07),
    "JH": _build_stop(POSTALVEOLAR, is_voiced=True, release_seconds=0.07),
    "SIL": [PhoneTarget(0.16, *NEUTRAL_FORMANTS)],
}
