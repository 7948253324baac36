"""A recipe's setting takes effect or is refused."""

import pytest

from tests.support import commands
from tests.support.commands import run_script, write_files, write_noise


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ("demo", ["--stop-stage", ""], "--stop-stage cannot be empty"),
        ("demo", ["--methods", " "], "--methods cannot be empty"),
        ("demo", ["--methods", ","], "names no method"),
        ("demo", ["--methods", "fold nett"], "unknown method 'nett'"),
        ("demo", ["--asr", "whisper"], "--asr takes hf:"),
        ("demo", ["--channel", "isdn"], "'isdn' is not one of"),
        ("tidigits", ["--methods", "vtln+rate"], "unknown method 'vtln+rate'"),
        ("demo", ["--leaves", "1e3"], "--leaves takes a whole number"),
        ("demo", ["--stage", 13], "no stage from --stage 13"),
        ("demo", ["--stage", 8, "--stop-stage", 8, "--tune", "false"], "no stage from --stage 8"),
        ("demo", ["--stage", 5, "--stop-stage", 4], "is after --stop-stage"),
        ("demo", ["--channel", "gsm", "--channel", "amr"], "given twice"),
        ("demo", ["--rows", "x"], "--rows is not an option"),
        ("demo", ["--root", "x"], "--root is not an option"),
        ("tidigits", ["--channel", "gsm"], "--channel is not an option"),
        ("tidigits", ["--leaves", 10], "--leaves is not an option"),
        ("tidigits", ["--stage", 10], "no stage from --stage 10"),
        ("wsjcam0_pfstar", ["--study", "voice", "--adapt", "false"], "--adapt has no effect in the voice study"),
        ("wsjcam0_pfstar", ["--lm", "a", "--lm-texts", "b"], "--lm-texts has no effect with --lm"),
    ],
)
def test_option_without_effect_is_refused(tmp_path, monkeypatch, recipe, options, message):
    monkeypatch.setitem(commands.ENV, "channel", "from the environment")
    assert message in run_script(f"recipes/{recipe}/run.sh", "--work", tmp_path / "work", *options, status=1)
    assert not (tmp_path / "work").exists()


@pytest.mark.parametrize(
    ("file_name", "message"), [("mfc.conf", "no stage reads"), ("dcdl_edge.conf", "--atoms is not supported")]
)
def test_conf_file_without_effect_is_refused(tmp_path, file_name, message):
    conf = write_files(tmp_path / "conf", **{file_name: "--atoms=5\n"})
    output = run_script("recipes/demo/run.sh", "--work", tmp_path / "work", "--conf", conf, status=1)
    assert message in output and file_name in output and "== Stage" not in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "dir:.", "--channel", "gsm"], "--channel is for"),
        (["--method", "fold", "--model", "m"], "--model"),
    ],
)
def test_extend_option_without_effect_is_refused(run_command, tmp_path, options, message):
    assert message in run_command(
        "extend", *options, write_noise(tmp_path / "in.wav", rate=8000), tmp_path / "out.wav", status=1
    )


@pytest.mark.parametrize("names", [["Baseline"], ["NB"], ["Fold"], ["custom", "CUSTOM"]])
def test_extender_name_collision_is_refused(run_command, tmp_path, names):
    options = [f"--extender={name}=dir:{tmp_path}" for name in names]
    assert f"'{names[-1]}' is taken" in run_command("list-extenders", "--methods", "nbi", *options, status=1)


def test_entry_point_name_collision_is_refused(run_command, tmp_path, monkeypatch):
    entry_points = "[bwe.extenders]\nnet = json:loads\nCustom = json:dumps"
    write_files(tmp_path / "plugin-1.dist-info", METADATA="Name: plugin\n", entry_points_txt=entry_points)
    monkeypatch.syspath_prepend(tmp_path)
    assert "'net' is taken" in run_command("list-extenders", status=1)
    assert run_command("list-extenders", "--methods", "Custom") == "Custom - - py:json:dumps\n"
    assert "'custom' is taken" in run_command(
        "list-extenders", "--methods", "fold", "--extender", "custom=dir:.", status=1
    )
