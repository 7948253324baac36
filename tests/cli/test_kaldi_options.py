"""The options of Kaldi's scripts are accepted where they describe what bwe does, and otherwise refused by name."""

import shlex

import pytest

from bwe.cli.commands import COMMANDS
from bwe.cli.kaldi_options import KALDI_OPTIONS
from tests.support.commands import write_files, write_noise, write_noise_data_dir


def test_table_names_existing_commands():
    assert KALDI_OPTIONS.keys() <= COMMANDS.keys()


def test_accepted_options_do_not_change_the_result(run_command, tmp_path):
    data = write_noise_data_dir(tmp_path / "data")
    config = write_files(tmp_path, conf="--dither=0.0\n--window-type=hamming # comment\n") / "conf"
    run_command("make-mfcc", "--config", write_files(tmp_path, empty="") / "empty", data)
    options = ("--cmd", "utils/run.pl --mem 2G", "--write-utt2num-frames", "true", "--mfcc-config", config)
    assert "up to date" in run_command("make-mfcc", *options, data)
    run_command("fix-data-dir", "--spk-extra-files", "spk2accent", data)
    run_command("validate-data-dir", "--non-print", data)


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("make-mfcc --dither 1 d", "--dither '1' is not supported: there is no dither"),
        ("make-mfcc --window-type=povey d", "--window-type 'povey' is not supported"),
        ("train-mono --stage 12 d l e", "--stage '12' is not supported"),
        ("train-deltas --context-opts '--context-width=5' 1 1 d l a e", "always a triphone"),
        ("decode --scoring-opts '--min-lmwt 4' g d e", "bwe tune-weights"),
        ("decode --cmd 'run.pl --max-jobs-run 2' g d e", "--cmd 'run.pl --max-jobs-run 2'"),
        ("decode --cmd queue.pl g d e", "--cmd 'queue.pl': use local"),
        ("mkgraph --remove-oov l m g", "--remove-oov is not supported"),
    ],
)
def test_other_options_are_refused_by_name(run_command, command_line, message):
    assert message in run_command(*shlex.split(command_line), status=1)


def test_make_mfcc_refuses_an_utterance_that_the_recogniser_would(run_command, tmp_path):
    data = write_noise_data_dir(tmp_path / "data", rate=4000)
    options = ("--config", write_files(tmp_path, conf="--frame-shift=1\n--num-mel-bins=13\n") / "conf")
    write_noise(data / "audio/1.wav", 60.0245, 4000)
    run_command("make-mfcc", *options, data)
    assert "a-2 60000\n" in (data / "utt2num_frames").read_text()
    write_noise(data / "audio/1.wav", 60.026, 4000)
    assert "a-2 lasts 1.0 minutes, too long" in run_command("make-mfcc", *options, data, status=1)
    run_command("make-mfcc", *options, "--allow-long", "true", data)
