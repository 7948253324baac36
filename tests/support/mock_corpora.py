"""Small mock copies of the licensed corpora, in their real layouts.

Their speech is synthetic, unless `source_sets` maps each set name to a data directory of 16 kHz speech.
"""

from typing import NamedTuple
from xml.sax.saxutils import escape

import numpy as np
import soundfile

from bwe.audio.files import read_audio, to_pcm16
from bwe.audio.resampling import WIDEBAND_RATE, resample_audio
from bwe.data.datadir import DataDir
from bwe.jobs import split_batches
from bwe.runtime.text import write_lines
from bwe.synthetic.synthesiser import synthesise_utterance
from bwe.synthetic.voices import draw_voice
from local.demo.prepare import LEXICON
from local.digit_words import DIGITS
from tests.support.sphere_files import encode_sphere

TIDIGITS_LAYOUTS = ("discs", "download", "flac")
WSJCAM0_LAYOUTS = ("discs", "download")
PFSTAR_LAYOUTS = ("flat", "nested")

SNR_DB = 30
TIDIGITS_SAMPLE_RATE = 20000
# Partition -> category -> the age of each speaker
TIDIGITS_AGES = {
    "train": {"man": (25, 40, 61), "woman": (19, 33, 50), "boy": (7, 11), "girl": (9,)},
    "test": {"man": (30, 52), "woman": (22, 45), "boy": (9,), "girl": (8, 13)},
}
TIDIGITS_AGE_TABLE_PATHS = {
    "discs": "CD4_3_1/TIDIGITS/DOC/SPKRINFO.TXT;1",
    "download": "data/children/doc/spkrinfo.txt",
    "flac": "tidigits_flac/data/children/doc/spkrinfo.txt",
}
WORD_BY_CHARACTER = dict(zip("oz123456789", DIGITS))
# Set name -> (the age of each synthetic speaker, utterances per speaker)
SYNTHETIC_SETS = {
    "train_adult": (range(20, 60, 4), 6),
    "test_adult": ((25, 45), 4),
    "train_child": ((7, 9, 11, 13), 6),
    "dev_child": ((10, 12), 4),
    "test_child": ((8, 10, 11), 4),
}


class MockUtterance(NamedTuple):
    text: str
    samples: np.ndarray  # at 16 kHz


class MockSpeaker(NamedTuple):
    gender: str
    age: int
    utterances: list[MockUtterance]


def write_tidigits(root, layout):
    """Write 16 speakers, who each say the 11 digits and 6 digit strings. Names on the discs are in upper case."""
    rng = np.random.default_rng(0)
    speakers = [
        (partition, category, age)
        for partition, ages_by_category in TIDIGITS_AGES.items()
        for category, ages in ages_by_category.items()
        for age in ages
    ]
    age_table = ["; Synthetic speakers", ";", "; ID  Gender  Age  Dialect  Usage"]
    for speaker_index, (partition, category, age) in enumerate(speakers):
        speaker_code = "a" + chr(ord("a") + speaker_index)
        usage = "TRN" if partition == "train" else "TST"
        age_table.append(f"{speaker_code.upper()}  {category[0].upper()}  {age:2d}  01  {usage}")
        voice = draw_voice(age, "m" if category in ("man", "boy") else "f", rng)
        digit_strings = ["".join(rng.choice(list(WORD_BY_CHARACTER), length)) for length in (2, 3, 3, 4, 5, 7)]
        for digits in (*WORD_BY_CHARACTER, *digit_strings):
            pronunciations = [DIGITS[WORD_BY_CHARACTER[digit]].split() for digit in digits]
            samples = synthesise_utterance(pronunciations, voice, rng, SNR_DB).samples
            _write_tidigits_audio(root, layout, partition, category, f"{speaker_code}/{digits}a", samples)
    write_lines(root / TIDIGITS_AGE_TABLE_PATHS[layout], age_table)
    return root


def _write_tidigits_audio(root, layout, partition, category, relative_stem, samples):
    pcm = to_pcm16(resample_audio(samples, WIDEBAND_RATE, TIDIGITS_SAMPLE_RATE))
    stem = f"{partition}/{category}/{relative_stem}"
    age_group = "adults" if category in ("man", "woman") else "children"
    if layout == "discs":
        disc = 3 if age_group == "children" else {"train": 1, "test": 2}[partition]
        _write_bytes(root / f"cd4_{disc}_1/tidigits/{stem}.wav;1".upper(), encode_sphere(pcm, TIDIGITS_SAMPLE_RATE))
    elif layout == "download":
        _write_bytes(root / f"data/{age_group}/{stem}.wav", encode_sphere(pcm, TIDIGITS_SAMPLE_RATE, shorten=2))
    else:
        _write_sound_file(root / f"tidigits_flac/data/{age_group}/{stem}.flac", pcm, TIDIGITS_SAMPLE_RATE)


def write_wsjcam0(root, layout, source_sets=None):
    """Write train_adult and test_adult. On the discs, names are in upper case and shorten is version 1."""
    is_disc_layout = layout == "discs"

    def get_path(disc, microphone, relative_path):
        if is_disc_layout:
            return root / f"disc{disc}/wsjcam0/{relative_path}".upper()
        return root / f"wsjcam0/data/{microphone}_microphone/{relative_path}"

    def encode_audio(samples):
        shorten_version = 1 if is_disc_layout else 2
        return encode_sphere(to_pcm16(samples), WIDEBAND_RATE, shorten=shorten_version, big_endian=is_disc_layout)

    # The content of the files that preparation must ignore.
    placeholder_audio = encode_audio(np.full(800, 0.01))

    def write_speaker(speaker, speaker_id, partition, disc, microphone):
        """Return the lines of the speaker's .dot file."""
        path_prefix = f"{partition}/{speaker_id}/{speaker_id}"
        dot_lines = []
        for number, (text, samples) in enumerate(speaker.utterances, 1):
            task_code = f"c02{_format_base36(number)}"
            _write_bytes(get_path(disc, microphone, f"{path_prefix}{task_code}.wv1"), encode_audio(samples))
            _write_bytes(get_path(4, "secondary", f"{path_prefix}{task_code}.wv2"), placeholder_audio)
            noise_tag = "[loud_breath] " if number % 2 else ""
            escaped_text = text.capitalize().replace("'", "\\'")
            dot_lines.append(f"{noise_tag}{escaped_text} ({speaker_id}{task_code})")
        write_lines(get_path(4, "secondary", f"{path_prefix}c0200.dot"), dot_lines)
        _write_bytes(get_path(disc, microphone, f"{path_prefix}a0101.wv1"), placeholder_audio)
        lines_by_ending = {
            "c0200.dot": dot_lines,
            "c0200.ptx": [f"A prompt that was not read ({speaker_id}c0201)"],
            "a0100.dot": [f"[background_noise] ({speaker_id}a0101)"],
            ".ifo": [f"Talker Sex: {'male' if speaker.gender == 'm' else 'female'}"],
        }
        for ending, lines in lines_by_ending.items():
            write_lines(get_path(disc, microphone, path_prefix + ending), lines)
        return dot_lines

    training_lines = []
    for index, speaker in enumerate(create_speakers("train_adult", source_sets)):
        training_lines += write_speaker(speaker, f"c{_format_base36(index)}", "si_tr", 1 + index % 2, "primary")
    for index, speaker in enumerate(create_speakers("test_adult", source_sets)):
        location = ("si_et_2", 6, "secondary") if index % 2 else ("si_et_1", 3, "primary")
        write_speaker(speaker, f"c{_format_base36(3 * 36 + index)}", *location)
    if not is_disc_layout:
        write_lines(get_path(0, "primary", "etc/si_tr.dot"), training_lines)
    return root


def write_pfstar(root, layout, source_sets=None):
    """Write train_child, dev_child and test_child, with four utterances in each recording.

    `flat` is at 16 kHz with a Sync for each sentence, and keeps every sample. `nested` is at 22.05 kHz, in upper case,
    with adapt/ and test/ below each speaker, a Sync for each word, and pauses between the sentences.
    """
    is_nested = layout == "nested"
    sample_rate = 22050 if is_nested else WIDEBAND_RATE
    speakers = [
        (partition, speaker)
        for set_name, partition in (("train_child", "train"), ("dev_child", "eval"), ("test_child", "test"))
        for speaker in create_speakers(set_name, source_sets)
    ]
    for speaker_number, (partition, speaker) in enumerate(speakers, 1):
        speaker_directory = f"{partition}/{speaker_number:03d}{speaker.gender}{speaker.age:02d}bh"
        for index, utterances in enumerate(split_batches(speaker.utterances, 4)):
            if is_nested:
                stem = f"{speaker_directory}/{('adapt', 'test')[index % 2]}/sentences{index}".upper()
                audio_name, trs_name = f"{stem}.WAV", f"{stem}.TRS"
            else:
                stem = f"{speaker_directory}/sentences{index}"
                audio_name, trs_name = f"{stem}.wav", f"{stem}.trs"
            samples, trs_text = _create_recording(utterances, has_word_syncs=is_nested)
            pcm = to_pcm16(resample_audio(samples, WIDEBAND_RATE, sample_rate))
            _write_sound_file(root / audio_name, pcm, sample_rate)
            _write_bytes(root / trs_name, trs_text.encode("latin-1", "xmlcharrefreplace"))
    return root


def _create_recording(utterances, has_word_syncs):
    """Return the concatenated samples and their .trs document. Word-level Syncs come with 0.3 s pauses."""
    blocks = []
    syncs = []  # (sample index, label)
    offset = 0
    for text, samples in utterances:
        labels = text.lower().split() if has_word_syncs else [text.lower()]
        syncs += [(offset + len(samples) * index // len(labels), label) for index, label in enumerate(labels)]
        syncs.append((offset + len(samples), "sp"))
        pause = np.tile(samples[:800], 6 if has_word_syncs else 0)
        blocks += [samples, pause]
        offset += len(samples) + len(pause)
    body = "".join(f'<Sync time="{index / WIDEBAND_RATE}"/>\n{escape(label)}\n' for index, label in syncs)
    time_attributes = f'startTime="0" endTime="{offset / WIDEBAND_RATE}"'
    return np.concatenate(blocks), (
        '<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE Trans SYSTEM "trans-14.dtd">\n'
        f'<Trans>\n<Episode>\n<Section type="report" {time_attributes}>\n<Turn {time_attributes}>\n{body}'
        "</Turn>\n</Section>\n</Episode>\n</Trans>\n"
    )


def write_beep(path, lexicon_path=None):
    """Write the synthetic speech's lexicon, or the plain lexicon at `lexicon_path`, in BEEP's format."""
    if lexicon_path is None:
        entries = LEXICON.items()
    else:
        entries = [line.split(maxsplit=1) for line in lexicon_path.read_text().splitlines()]
    write_lines(path, ["# Mock BEEP", "<sil>\tsil", *(f"{word}\t\t{phones.lower()}" for word, phones in entries)])
    return path


def create_speakers(set_name, source_sets=None):
    """Return the MockSpeakers of a set, in order."""
    if source_sets:
        return list(_read_speakers(source_sets[set_name]))
    return list(_synthesise_speakers(set_name))


def _read_speakers(data_directory):
    data = DataDir.read(data_directory)
    sources = data.sources()
    texts = data.get_table("text")
    for speaker, utterance_ids in data.speakers.items():
        utterances = [MockUtterance(texts[key], read_audio(sources[key])[0]) for key in utterance_ids]
        age = round(float(data.get_table("spk2age")[speaker]))
        yield MockSpeaker(data.get_table("spk2gender")[speaker], age, utterances)


def _synthesise_speakers(set_name):
    ages, utterance_count = SYNTHETIC_SETS[set_name]
    rng = np.random.default_rng(list(SYNTHETIC_SETS).index(set_name))
    for speaker_index, age in enumerate(ages):
        gender = "fm"[speaker_index % 2]
        voice = draw_voice(age, gender, rng)
        utterances = []
        for words in rng.choice(list(LEXICON), (utterance_count, 5)):
            samples = synthesise_utterance([LEXICON[word].split() for word in words], voice, rng, SNR_DB).samples
            utterances.append(MockUtterance(" ".join(words), samples))
        yield MockSpeaker(gender, age, utterances)


def _format_base36(number):
    return np.base_repr(number, 36).lower().zfill(2)


def _write_sound_file(path, pcm, sample_rate):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, pcm, sample_rate)


def _write_bytes(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
