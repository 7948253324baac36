"""Small corpora in the layouts of speechocean762 and AN4. Their speech is synthetic digit strings."""

import numpy as np

from bwe.audio.files import write_audio
from bwe.audio.resampling import WIDEBAND_RATE
from bwe.data.tables import write_table
from bwe.runtime.text import write_lines
from bwe.synthetic.synthesiser import synthesise_utterance
from bwe.synthetic.voices import draw_voice
from local.digit_words import DIGITS

SNR_DB = 30
WORDS_PER_UTTERANCE = 4
UTTERANCES_PER_SPEAKER = {"train": 6, "test": 3}
SPEECHOCEAN_AGES = {"train": (7, 8, 9, 10, 11, 12, 20, 25, 30, 35, 40, 45), "test": (7, 9, 11, 22, 33)}
AN4_AGES = {"train": (21, 28, 35, 42, 49, 56), "test": (24, 36)}


def write_speechocean762(directory):
    generator = np.random.default_rng(0)
    for part_index, (part, ages) in enumerate(SPEECHOCEAN_AGES.items()):
        tables = {name: {} for name in ("wav.scp", "text", "utt2spk", "spk2age", "spk2gender")}
        for speaker_index, age in enumerate(ages):
            speaker = f"{part_index}{speaker_index:03d}"
            gender = "fm"[speaker_index % 2]
            tables["spk2age"][speaker] = str(age)
            tables["spk2gender"][speaker] = gender
            for index, (text, samples) in enumerate(_synthesise_speaker(part, age, gender, generator)):
                utterance = f"0{speaker}{index:04d}"
                relative_path = f"WAVE/SPEAKER{speaker}/{utterance}.WAV"
                write_audio(directory / relative_path, [samples], WIDEBAND_RATE)
                tables["wav.scp"][utterance] = relative_path
                tables["text"][utterance] = text
                tables["utt2spk"][utterance] = speaker
        for name, table in tables.items():
            write_table(directory / part / name, table)
    # The real lexicon has stress marks.
    lines = [f"{word}\t{phones.replace('IY', 'IY1').replace('AH', 'AH0')}" for word, phones in DIGITS.items()]
    write_lines(directory / "resource/lexicon.txt", lines)
    return directory


def write_an4(directory):
    generator = np.random.default_rng(1)
    for part, ages in AN4_AGES.items():
        lines = []
        for speaker_index, age in enumerate(ages):
            gender = "fm"[speaker_index % 2]
            speaker = f"{gender}{part}{speaker_index}"
            for index, (text, samples) in enumerate(_synthesise_speaker(part, age, gender, generator)):
                utterance = f"cen{index}-{speaker}-b"
                write_audio(directory / "wav" / part / speaker / f"{utterance}.wav", [samples], WIDEBAND_RATE)
                lines.append(f"<s> {text} </s> ({utterance})")
        write_lines(directory / f"etc/an4_{part}.transcription", lines)
    return directory


def _synthesise_speaker(part, age, gender, generator):
    """Yield the text and the 16 kHz samples of each utterance of a new speaker."""
    voice = draw_voice(age, gender, generator)
    for _ in range(UTTERANCES_PER_SPEAKER[part]):
        words = generator.choice(list(DIGITS), WORDS_PER_UTTERANCE)
        pronunciations = [DIGITS[word].split() for word in words]
        yield " ".join(words), synthesise_utterance(pronunciations, voice, generator, SNR_DB).samples
