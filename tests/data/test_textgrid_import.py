import numpy as np
import pytest
import soundfile
from praatio import textgrid

from bwe.data.datadir import DataDir
from bwe.data.importing import import_audio_directory
from bwe.errors import InputError
from tests.support.commands import write_files, write_noise

SAMPLE_RATE = 16000
TURNS = {
    "Zoë": [(0.2, 1.0, "Good morning, “sir”."), (2.0, 2.6, "[laughs]"), (3.0, 3.8, 'Say "bye"')],
    "B": [(1.0, 2.0, "Hello\nthere"), (3.4, 4.0, "bye")],
}
EXPECTED_ROWS = [
    ("Zoë", 0.2, 1.0, "Good morning sir"),
    ("Zoë", 3.0, 3.8, "Say bye"),
    ("call_B", 1.0, 2.0, "Hello there"),
    ("call_B", 3.4, 4.0, "bye"),
]


def write_textgrid(directory, tiers, file_format="long_textgrid"):
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 4))
    grid.addTier(textgrid.PointTier("tones", [(0.5, "H*")], 0, 4))
    write_files(directory, **{"call.wav": ""})
    grid.save(str(directory / "call.TextGrid"), file_format, includeBlankSpaces=True)
    return directory / "call.TextGrid"


def list_rows(data):
    return [
        (data.get_speaker(utterance), source.start_seconds, source.end_seconds, data.tables["text"][utterance])
        for utterance, source in data.sources().items()
    ]


def import_rows(directory, *tier_names):
    return list_rows(import_audio_directory(directory, [], "folder", False, tier_names)[0])


@pytest.mark.parametrize("file_format", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8-sig", " \n\n")])
def test_each_tier_is_a_speaker(tmp_path, file_format, encoding, line_end):
    path = write_textgrid(tmp_path, TURNS | {"notes": [(0, 4, "bad line")]}, file_format)
    path.write_bytes(path.read_text().replace("\n", line_end).rstrip().encode(encoding))
    assert import_rows(tmp_path) == EXPECTED_ROWS


@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file"])
def test_textgrid_saved_by_praat_is_read(tmp_path, command):
    call_praat = pytest.importorskip("parselmouth").praat.call
    grid = call_praat("Create TextGrid", 0, 5, "Zoë bell", "bell")
    for seconds in (5e-05, 1.5):
        call_praat(grid, "Insert boundary", 1, seconds)
    call_praat(grid, "Set interval text", 1, 2, 'Grüß "dich"\nitem [x] 3')
    call_praat(grid, command, str(write_files(tmp_path, **{"a.wav": ""}) / "a.TextGrid"))
    assert import_rows(tmp_path) == [("Zoë", 5e-05, 1.5, "Grüß dich item [x] 3")]


def test_word_tier_is_cut_at_pauses_unless_its_speaker_has_an_utterance_tier(tmp_path):
    words = [(0.1, 0.5, "a"), (0.5, 0.6, "sp"), (0.6, 1, "b"), (2, 2.5, "c")]
    tiers = {"ann - words": words, "ann - phones": [(0.1, 0.5, "AH")], "bob - words": [(3, 4, "d")]}
    write_textgrid(tmp_path, tiers | {"bob": [(2.9, 4, "D.")]})
    assert import_rows(tmp_path) == [("ann", 0.1, 1, "a b"), ("ann", 2, 2.5, "c"), ("bob", 2.9, 4, "D")]


def test_tier_with_anothers_boundaries_needs_the_tier_option(tmp_path):
    write_textgrid(tmp_path, {"ann": [(0, 1, "hello")], "German": [(0, 1, "hallo")]})
    with pytest.raises(InputError, match=r"'ann' and 'German' have the same boundaries.*--tier"):
        import_rows(tmp_path)
    assert import_rows(tmp_path, "Ann") == [("ann", 0, 1, "hello")]


@pytest.mark.parametrize("file_format", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("cut_text", ['"bye"\n', '"IntervalTier"', "Object"])
def test_truncated_textgrid_is_refused(tmp_path, file_format, cut_text):
    path = write_textgrid(tmp_path, TURNS, file_format)
    text = path.read_text().replace(" \n", "\n")
    path.write_text(text[: text.rindex(cut_text)])
    with pytest.raises(InputError, match=r"call\.TextGrid"):
        import_rows(tmp_path)


def test_plain_transcript_takes_precedence_unless_text_names_the_textgrids(tmp_path):
    write_textgrid(tmp_path / "grids", TURNS)
    write_textgrid(write_files(tmp_path / "audio", **{"call.lab": "one"}), TURNS)
    assert import_rows(tmp_path / "audio") == [("call", 0, None, "one")]
    assert (
        list_rows(import_audio_directory(tmp_path / "audio", [tmp_path / "grids"], "folder", False)[0]) == EXPECTED_ROWS
    )


def write_call(path, channel_by_speaker, level_by_speaker, crosstalk_gain, noise_levels):
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(4 * SAMPLE_RATE, 2)) * noise_levels
    for speaker, channel_index in channel_by_speaker.items():
        gains = np.where(np.arange(2) == channel_index, 1, crosstalk_gain) * level_by_speaker[speaker]
        for start, end, _ in TURNS[speaker]:
            span = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
            span += rng.normal(size=(len(span), 1)) * gains
    soundfile.write(path, samples, SAMPLE_RATE)


@pytest.mark.parametrize("first_channel", [0, 1])
@pytest.mark.parametrize(
    ("second_level", "crosstalk_gain", "first_noise_level"),
    [(0.1, 0, 0), (0.1, 0.3, 0.001), (0.005, 0.01, 0.008)],  # the last is quieter than the other side's noise
)
def test_each_speaker_is_taken_from_the_channel_that_holds_them(
    tmp_path, run_command, first_channel, second_level, crosstalk_gain, first_noise_level
):
    audio_directory = write_textgrid(tmp_path / "it's a call", TURNS).parent
    channels = {"Zoë": first_channel, "B": 1 - first_channel}
    noise_levels = np.roll([first_noise_level, 0], first_channel)
    write_call(audio_directory / "call.wav", channels, {"Zoë": 0.1, "B": second_level}, crosstalk_gain, noise_levels)
    write_noise(write_files(audio_directory, **{"whole.txt": "one"}) / "whole.wav")
    assert "about as loud" not in run_command("import", audio_directory, tmp_path / "data")
    run_command("validate-data-dir", "--no-feats", tmp_path / "data")
    data = DataDir.read(tmp_path / "data")
    assert list_rows(data) == [*EXPECTED_ROWS, ("whole", 0, None, "one")]
    expected_channels = [channels["Zoë"]] * 2 + [channels["B"]] * 2 + [None]
    assert [source.channel_index for source in data.sources().values()] == expected_channels


def test_mono_recording_keeps_its_plain_path(tmp_path, run_command):
    audio_path = write_noise(write_textgrid(tmp_path / "audio", TURNS).with_suffix(".wav"), seconds=4)
    run_command("import", tmp_path / "audio", tmp_path / "data")
    assert DataDir.read(tmp_path / "data").tables["wav.scp"] == {"call": str(audio_path)}
