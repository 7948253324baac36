"""The phone set of a dict directory, with Kaldi's word-position suffixes."""

from collections.abc import Sequence

from bwe.asr.hmm.topology import PhoneSet
from bwe.asr.options import LangOptions
from bwe.data.dictionary import Dictionary
from bwe.errors import check_input

POSITION_SUFFIXES = ("_B", "_E", "_I", "_S")
SHORT_PAUSE = "<sp>"


def add_position_suffixes(phone_names: Sequence[str]) -> list[str]:
    suffixes = ["_S"] if len(phone_names) == 1 else ["_B", *["_I"] * (len(phone_names) - 2), "_E"]
    return [name + suffix for name, suffix in zip(phone_names, suffixes)]


def build_phone_set(dictionary: Dictionary, options: LangOptions) -> PhoneSet:
    silence_names = [name for line in dictionary.silence_phones for name in line]
    speech_names = [name for line in dictionary.nonsilence_phones for name in line]
    suffixes = POSITION_SUFFIXES if options.position_dependent_phones else ()
    # Base phone -> position-dependent variants. Silence also occurs between words, without a suffix.
    variants = {}
    for name in silence_names:
        variants[name] = [name, *(name + suffix for suffix in suffixes)]
    for name in speech_names:
        variants[name] = [name + suffix for suffix in suffixes] or [name]
    names = ["<eps>", *(variant for phone_variants in variants.values() for variant in phone_variants)]
    check_input(len(set(names)) == len(names), "phone names collide with their _B, _E, _I or _S forms; rename them")
    phone_ids = {name: phone_id for phone_id, name in enumerate(names)}

    def list_variant_ids(base_names: Sequence[str]) -> list[int]:
        return [phone_ids[variant] for name in base_names for variant in variants[name]]

    silence_phones = list_variant_ids(silence_names)
    pauses = [phone_ids[dictionary.optional_silence]]
    state_counts = [0]
    state_counts += [options.num_sil_states] * len(silence_phones)
    state_counts += [options.num_nonsil_states] * len(list_variant_ids(speech_names))
    silence_lines = [silence_names] if options.share_silence_phones else dictionary.silence_phones
    root_sets = [list_variant_ids(line) for line in (*silence_lines, *dictionary.nonsilence_phones)]
    extra_questions = [list_variant_ids(line) for line in dictionary.extra_questions]
    for suffix in suffixes:
        extra_questions.append([phone_ids[name + suffix] for name in speech_names])
    if options.short_pause:
        silence_phones.append(len(names))
        pauses.append(len(names))
        names.append(SHORT_PAUSE)
        state_counts.append(1)
    return PhoneSet(names, state_counts, silence_phones, pauses, root_sets, extra_questions)
