import csv
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.data.datadir import DataDir
from bwe.data.importing import import_audio_directory
from bwe.data.transcript_matching import Transcript, match_transcripts
from bwe.errors import InputError
from tests.support.commands import write_files, write_noise


def write_recordings(audio_directory, *names):
    for name in names:
        write_noise(audio_directory / name)
    return audio_directory


def import_and_validate(run_command, audio_directory, *options):
    """Return utterance id -> (speaker, relative audio path, text)."""
    data_directory = audio_directory.parent / "data"
    run_command("import", *options, audio_directory, data_directory)
    run_command("validate-data-dir", "--no-feats", data_directory)
    data = DataDir.read(data_directory)
    rows = {}
    for utterance, source in data.sources().items():
        relative_path = source.location.removeprefix(f"{audio_directory}/")
        rows[utterance] = (data.get_speaker(utterance), relative_path, data.get_table("text")[utterance])
    return rows


def test_per_recording_transcripts_are_matched_and_stripped_of_punctuation(run_command, tmp_path):
    audio_directory = write_recordings(
        tmp_path / "my audio", "1/take 2.WAV", "13/take 2.flac", "1-b/a &b[1].wav", "1/._take 2.wav"
    )
    write_files(audio_directory / "1", **{"take 2.txt": "\ufeff“Don’t,” she said —\r\n‘red,green’ [noise]\r\n"})
    write_files(audio_directory / "13", **{"TAKE 2.lab": "The U.S. has 1,000.5 well-known cafés."})
    write_files(audio_directory / "1-b", **{"a &b[1].txt": "yes"})
    assert import_and_validate(run_command, audio_directory) == {
        "1-take_2": ("1", "1/take 2.WAV", "Don't she said red green [noise]"),
        "13-take_2": ("13", "13/take 2.flac", "The U.S. has 1,000.5 well-known cafés"),
        "1_b-a_&b[1]": ("1_b", "1-b/a &b[1].wav", "yes"),
    }
    assert import_and_validate(run_command, audio_directory, "--keep-punctuation", "true")["13-take_2"][2].endswith(
        "cafés."
    )


@pytest.mark.parametrize(
    "files",
    [
        {"text": "ann/1 one\nbob/1.wav\ttwo words\n"},
        {"wav/ann/ann.trans.txt": "1 one", "wav/bob/bob.trans.txt": "1 two words"},
        {"txt/ann/1.txt": "one", "txt/bob/1.txt": "two words"},
        {"etc/metadata.csv": 'Title\n\nText;File name;\none;C:\\x\\wav\\ann\\1.wav;\n;;\n"two, words";bob/1;\n'},
        {"transcripts.tsv": 'notes\tpath\ttext\n\twav/ann/1.wav\tone\nx\twav/bob/1.wav\t"two" words\n'},
        {"transcripts.tsv": 'path\ttext\nann/1\t"one\nbob/1\ttwo words"\n'},
        {"transcripts.tsv": 'path\ttext\nann/1\tone\nbob/1\t"two\nwords"\n'},
        {"metadata.csv": 'file,notes,text\r\nann/1,"a\r\n\r\nb",one\r\nbob/1,,"two\r\nwords"\r\n'},
        {"metadata.csv": 'ann/1|"1.|"one.\nbob/1|2 words, "|two words, "\n'},
        {"transcripts.txt": "wav/ann/1.wav|one\nwav/bob/1.wav|two\u00a0words\u202f!\n"},
        {"metadata.csv": '"ann/1"|"1"|"one"|\nbob/1|2 words|two words||\n'},
        {"transcripts.tsv": "ann/1\tone\nbob/1\ttwo words\n"},
        {"etc/all.transcription": "<s> one </s> (ann/1)\n<s> two words </s> (bob/1)\n"},
        {"wav/ann/1.TXT": "0 46797 one.\n", "wav/bob/1.TXT": "0 100848 two words.\n"},
    ],
)
def test_list_files_and_mirrored_trees_are_matched(run_command, tmp_path, files):
    audio_directory = write_recordings(tmp_path / "audio", "wav/ann/1.wav", "wav/bob/1.wav")
    for name, text in files.items():
        write_files((audio_directory / name).parent, **{name.split("/")[-1]: text})
    expected = [("wav_ann", "wav/ann/1.wav", "one"), ("wav_bob", "wav/bob/1.wav", "two words")]
    assert list(import_and_validate(run_command, audio_directory).values()) == expected


@pytest.mark.parametrize(
    ("rule", "csv_text", "expected_speakers"),
    [
        ("folder", "file,text\nann_1,a\nbob-1,b", {"ann_1": "ann_1", "bob-1": "bob-1"}),
        ("prefix", "file,text\nann_1,a\nbob-1,b", {"ann-ann_1": "ann", "bob-1": "bob"}),
        ("folder", "file,text,speaker\nann_1,a,Jo B\nbob-1,b,Jo B", {"Jo_B-ann_1": "Jo_B", "Jo_B-bob-1": "Jo_B"}),
        ("folder", "file,text,speaker\nann_1,a,Jo.\nbob-1,b,ＪＯ", {"Jo-ann_1": "Jo", "Jo-bob-1": "Jo"}),
        ("none", "file,text,speaker\nann_1,a,x\nbob-1,b,x", {"ann_1": "ann_1", "bob-1": "bob-1"}),
    ],
)
def test_speaker_rule_determines_ids(run_command, tmp_path, rule, csv_text, expected_speakers):
    audio_directory = write_recordings(tmp_path / "audio", "ann_1.wav", "bob-1.wav")
    csv_path = tmp_path / "list.csv"
    csv_path.write_text(csv_text)
    rows = import_and_validate(run_command, audio_directory, "--speakers", rule, "--text", csv_path)
    assert {utterance: speaker for utterance, (speaker, _, _) in rows.items()} == expected_speakers


def test_unmatched_files_are_reported_and_not_matched_across_directories(run_command, tmp_path):
    audio_directory = write_recordings(tmp_path / "audio", "ann/1.wav", "ann/2.wav", "bob/2.wav")
    write_files(audio_directory / "ann", **{"2.txt": "two", "3.txt": "three", "3.wav": "not audio"})
    write_files(audio_directory / "bob", **{"1.txt": "one", "2.txt": "two"})
    output = run_command("import", audio_directory, tmp_path / "data")
    assert f"no transcript, left out: 1 ({audio_directory / 'ann/1.wav'})" in output
    assert f"no recording, left out: 1 ({audio_directory / 'bob/1.txt'}" in output
    assert f"count in a WER: 1 ({audio_directory / 'ann/3.wav'}" in output
    assert "(3 utterances, 2 speakers): 0.0 minutes, 2 at 16000 Hz" in output


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("text", "1 one", "text:1: '1' may be a/1 or b/1"),
        ("text", "a/1 one\na/1 won", "text:2 differ about"),
        ("text", "a/1 <s> one", "text:1: contains one of <s>"),
        ("text", "c/1 one", "text:1 'c/1' names no file"),
        ("metadata.csv", "a/1,one", "no header row"),
        ("metadata.csv", "file|speaker\na/1|ann", "no header row"),
        ("metadata.csv", "file,text\na/1,one, two", "csv:2 has 3 cells, not 2"),
        ("metadata.csv", 'file,text\na/1,"one\nb/1,two', "csv:2: its quotes"),
        ("metadata.csv", "a/1|ann|one\nb/1|bob|two", "either of its last two columns"),
        ("metadata.csv", "a/1|one|one|1", "csv:1: expected 'name|text'"),
    ],
)
def test_invalid_transcript_is_reported_and_leaves_no_output(run_command, tmp_path, name, text, message):
    audio_directory = write_files(write_recordings(tmp_path / "audio", "a/1.wav", "b/1.wav"), **{name: text})
    assert message in run_command("import", audio_directory, tmp_path / "data", status=1)
    assert not (tmp_path / "data").exists()


def test_line_break_in_file_name_is_rejected(run_command, tmp_path):
    name = "a\nb true |\nc"
    audio_directory = write_files(write_recordings(tmp_path / "audio", f"{name}.wav"), **{f"{name}.txt": "one"})
    assert "rename that file" in run_command("import", audio_directory, tmp_path / "data", status=1)
    assert not (tmp_path / "data").exists()


def test_output_inside_the_audio_directory_is_rejected(run_command, tmp_path):
    audio_directory = write_files(write_recordings(tmp_path, "a.wav"), text="a one")
    assert "make it somewhere else" in run_command("import", audio_directory, audio_directory, status=1)


CELLS = st.lists(st.text("aé'\",;|", min_size=1, max_size=4), min_size=1, max_size=3).map(" ".join)


@given(st.lists(CELLS, min_size=2, max_size=2), st.sampled_from(",;\t|"), st.sampled_from([0, 1]), st.randoms())
def test_csv_writer_output_round_trips(tmp_path_factory, texts, delimiter, quoting, rng):
    audio_directory = write_files(tmp_path_factory.getbasetemp() / "sheets", **{"a.wav": "", "b.wav": ""})
    with (audio_directory / "metadata.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rng.sample(["file", "text", "notes"], 3), delimiter=delimiter, quoting=quoting)
        writer.writeheader()
        writer.writerows({"file": name, "text": text} for name, text in zip("ab", texts))
    assert import_audio_directory(audio_directory, [], "folder", True)[0].tables["text"] == dict(zip("ab", texts))


@given(st.text('a./\\,;"\t\n ', max_size=20))
def test_arbitrary_rows_are_read_or_raise_an_error_naming_the_file(tmp_path_factory, rows):
    audio_directory = write_files(
        tmp_path_factory.getbasetemp() / "rows", **{"a.wav": "", "metadata.csv": f"file,text\n{rows}"}
    )
    try:
        assert import_audio_directory(audio_directory, [], "folder", False)[0].utterances == ["a"]
    except InputError as error:
        assert str(audio_directory) in str(error)


def test_quoted_heading_may_contain_the_delimiter(tmp_path):
    write_files(tmp_path, **{"a.wav": "", "metadata.csv": '"notes, if any",file,text\nnone,a,one\n'})
    data, _ = import_audio_directory(str(tmp_path), [], "folder", False)
    assert data.tables["text"] == {"a": "one"}


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("a|Page 3, please.|Page three, please.", ("a", "Page three please")),
        ("a|ann|Page three, please.", ("ann", "Page three please")),
        ("a|Page three, please.|7", ("7", "Page three please")),
        ("a|25℃ in № 5 😀 [door slams again]", ("a", "25℃ in № 5 😀 [door_slams_again]")),
        ("a|0 1234 5", ("a", "0 1234 5")),
    ],
)
def test_ljspeech_row_gives_its_speaker_and_spelt_out_text(tmp_path, row, expected):
    write_files(tmp_path, **{"a.wav": "", "metadata.csv": row})
    data, _ = import_audio_directory(tmp_path, [], "folder", False)
    assert (*data.speakers, *data.tables["text"].values()) == expected


def test_file_that_is_no_transcript_is_not_read(tmp_path):
    write_files(tmp_path, **{"a.wav": "", "a.txt": "one (or two)"})
    (tmp_path / "README.txt").write_bytes("café".encode("latin-1"))
    data, warnings = import_audio_directory(tmp_path, [], "folder", False)
    assert data.tables["text"] == {"a": "one or two"}
    assert warnings["text in parentheses, kept as speech (a note goes in [ ])"] == [str(tmp_path / "a.txt")]


def test_matching_is_no_slower_when_recordings_share_a_file_name():
    def time_matching(stem_template):
        transcripts = [Transcript("", f"s{index}/", stem_template.format(index)) for index in range(4000)]
        names = [transcript.scope + transcript.audio_reference for transcript in transcripts]
        start_seconds = time.process_time()
        assert match_transcripts(transcripts, names).transcripts == dict(zip(names, transcripts))
        return time.process_time() - start_seconds

    assert time_matching("audio") < 5 * time_matching("u{}")
