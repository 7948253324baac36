"""Resuming with --stage. The recipes are real, and every `bwe` command except the start-up ones is a mock."""

import re
import shutil
import subprocess

import pytest

from bwe.errors import InputError
from bwe.experiment.bandwidth_study import BandwidthStudy
from bwe.experiment.journal import record_run, record_stage
from bwe.experiment.study_settings import BandwidthSettings, VoiceSettings
from bwe.experiment.voice_study import VoiceStudy
from tests.support.commands import ENV, ROOT, write_files

MOCK_BWE = """#!/bin/sh
case $* in start-recipe* | check-study* | *evaluation_sets.py*) exec '{real_path}' "$@" ;; esac
echo "bwe $*"
case $* in *" $FAILING_ACTION") exit 1 ;; esac
"""


@pytest.fixture
def run_recipe(tmp_path):
    write_files(tmp_path / "bin", bwe=MOCK_BWE.format(real_path=shutil.which("bwe", path=ENV["PATH"])))
    (tmp_path / "bin/bwe").chmod(0o755)
    for name in ("a", "b"):
        (tmp_path / name).mkdir()

    def run_and_check(options, recipe="demo", status=0, failing_action="none"):
        environment = ENV | {"PATH": f"{tmp_path / 'bin'}:{ENV['PATH']}", "FAILING_ACTION": failing_action}
        command = [ROOT / "recipes" / recipe / "run.sh", "--work", "work", *options.split()]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout

    return run_and_check


@pytest.mark.parametrize(
    ("recipe", "before", "after", "setting", "stage"),
    [
        ("demo", "", "--seed 4", "--seed '0', not '4'", 1),
        ("demo", "--channel g711u", "", "has yet to prepare dev_child nb@decimate", 3),
        ("demo", "", "--leaves 50", "--leaves", 5),
        ("demo", "--tune false", "", "--tune", 9),
        ("demo", "--extender x=dir:a", "--extender x=dir:b", "--extender x", 9),
        ("demo", "--asr hf:a", "--asr hf:b", "--asr", 11),
        ("speechocean762", "--corpus a", "--corpus b", "--corpus", 1),
        ("speechocean762", "--corpus a --lm lm.arpa", "--corpus a", "--lm", 2),
        ("wsjcam0_pfstar", "--wsjcam0 a --pfstar b", "--wsjcam0 a --pfstar b --study voice", "--study", 2),
    ],
)
def test_changed_setting_is_refused_until_its_stage_runs(run_recipe, recipe, before, after, setting, stage):
    run_recipe(before, recipe)
    message = run_recipe(f"{after} --stage {stage + 1}", recipe, status=1)
    assert setting in message and message.endswith(f"rerun with --stage {stage}\n")
    run_recipe(f"{after} --stage {stage}", recipe)
    run_recipe(f"{after} --stage {stage + 1}", recipe)


@pytest.mark.parametrize(
    ("recipe", "file_name", "line", "stage"),
    [
        ("speechocean762", "net.conf", "--epochs=1", 7),
        ("speechocean762", "dcdl_edge.conf", "--coding-sparsity=5", 9),
        ("tidigits", "adults.conf", "--rate-grid=1,2", 7),
    ],
)
def test_conf_file_is_compared_by_content(run_recipe, tmp_path, recipe, file_name, line, stage):
    write_files(tmp_path / "conf", **{file_name: line})
    assert "--conf conf " in run_recipe("--corpus a --conf conf", recipe)
    write_files(tmp_path / "conf", **{file_name: f"{line}0"})
    assert f"a different {file_name}" in run_recipe(f"--conf conf --stage {stage + 1}", recipe, status=1)
    run_recipe(f"--conf conf --stage {stage}", recipe)


def test_condition_omitted_from_a_rerun_keeps_its_old_settings(run_recipe):
    run_recipe("")
    run_recipe("--channel gsm --methods fold --adapt false")
    run_recipe("--channel gsm --methods fold --adapt false --stage 12 --nj 3")
    assert "--stage 7" in run_recipe("--channel gsm --methods dcdl --adapt false --stage 12", status=1)
    assert "--stage 10" in run_recipe("--channel gsm --methods fold --stage 12", status=1)


def test_interrupted_stage_matches_neither_setting(run_recipe):
    run_recipe("--stop-stage 5")
    run_recipe("--leaves 50", status=1, failing_action="train_recognisers")
    for leaf_count in (50, 200):
        assert "--stage 5" in run_recipe(f"--leaves {leaf_count} --stage 6", status=1)


def test_omitted_corpus_is_the_one_last_prepared(run_recipe):
    run_recipe("--corpus a --stop-stage 3", "tidigits")
    run_recipe("--stage 4 --stop-stage 4", "tidigits")
    run_recipe("--corpus b --stop-stage 1", "tidigits")
    assert "--stage 2" in run_recipe("--stage 4", "tidigits", status=1)


def test_work_directory_without_a_journal_is_checked_against_its_logs(run_recipe, tmp_path):
    narrowband = "bwe ['narrowband', '--nj', '0', '--channel', '{}', 'x', 'y']\n"
    logs = {"stage3.log": narrowband.format("gsm") + narrowband.format("g711a"), "stage4.log": ""}
    write_files(tmp_path / "work/log", **logs)
    for set_name in ("train_adult", "dev_child", "test_child"):
        write_files(tmp_path / f"work/data/{set_name}_nb", wav_scp="")
    assert "nb@gsm; rerun with --stage 3" in run_recipe("--channel gsm --stage 4", status=1)
    run_recipe("--channel g711a --stage 4 --stop-stage 4")
    run_recipe("--channel gsm --stage 3 --stop-stage 3")
    assert "--stage 4" in run_recipe("--channel gsm --stage 5", status=1)


def test_jobs_reach_stage_1_and_the_study(run_recipe):
    lines = run_recipe("--methods fold --nj 3 --cmd run.pl --stop-stage 2").splitlines()
    assert "prepare.py --nj 3 --cmd run.pl" in lines[lines.index("== Stage 1: Synthetic corpus") + 1]
    assert "--nj 3 --train-cmd run.pl --decode-cmd run.pl" in lines[-1]


def test_overlap_is_appended_to_the_note(run_recipe, tmp_path):
    write_files(tmp_path / "work/data/local", overlap_txt="NOT HELD OUT\n")
    assert "--note text NOT HELD OUT" in run_recipe("--stage 12 --note text", "custom")


@pytest.mark.parametrize(
    ("recipe", "options", "study"),
    [
        ("demo", "", BandwidthStudy(".", BandwidthSettings())),
        ("demo", "--tune false --adapt false", BandwidthStudy(".", BandwidthSettings(tune=False, adapt=False))),
        ("tidigits", "", VoiceStudy(".", VoiceSettings())),
    ],
)
def test_shell_and_python_have_the_same_stages(run_recipe, recipe, options, study):
    matches = re.findall(r"== Stage (\d+):.*\nbwe run-stage .* \1 (\w+)\n", run_recipe(f"{options} --stage 2", recipe))
    expected = [(stage, action.__name__) for stage, action in study.list_stages().items()]
    assert [(int(stage), name) for stage, name in matches] == [*expected, (study.results_stage, "write_results")]


def test_shell_and_python_have_the_same_default_sizes(run_recipe):
    defaults = BandwidthSettings()
    assert f"--leaves {defaults.leaves} --gaussians {defaults.gaussians} " in run_recipe("--stage 12", "speechocean762")


def test_run_stage_refuses_the_number_of_another_stage(tmp_path, run_command):
    assert "no stage '3 prepare_language'" in run_command("run-stage", tmp_path, 3, "prepare_language", status=1)


def record_complete_run(study, corpus_settings):
    record_run(study, 1, corpus_settings)
    for stage in (1, *study.list_stages()):
        record_stage(study.layout, "finish", stage)


def test_any_corpus_setting_is_compared_and_inherited(tmp_path):
    study = VoiceStudy(tmp_path, VoiceSettings())
    record_complete_run(study, {"--dialect": "north"})
    with pytest.raises(InputError, match=r"--dialect 'north', not 'south'.*--stage 1$"):
        record_run(study, 2, {"--dialect": "south"})
    record_run(study, 1, {"--dialect": "south"})
    record_stage(study.layout, "finish", 1)
    with pytest.raises(InputError, match=r"--dialect 'north', not 'south'.*--stage 2$"):
        record_run(study, 3, {})


def test_extender_train_is_compared_when_omitted(run_recipe):
    corpus_options = "--train a --dev a --test a --lexicon a"
    run_recipe(f"{corpus_options} --stop-stage 1", "custom")
    assert "--extender-train ''" in run_recipe("--extender-train b --stage 2", "custom", status=1)


@pytest.mark.parametrize(
    ("study_class", "settings", "stage"),
    [
        (BandwidthStudy, BandwidthSettings(extender_sets=("other",)), 2),
        (BandwidthStudy, BandwidthSettings(train_set="other"), 3),
        (BandwidthStudy, BandwidthSettings(dev_set="other"), 3),
        (BandwidthStudy, BandwidthSettings(test_set="other"), 3),
        (BandwidthStudy, BandwidthSettings(matched_set="other"), 4),
        (BandwidthStudy, BandwidthSettings(quality_set="other"), 11),
        (VoiceStudy, VoiceSettings(system="tri1"), 2),
        (VoiceStudy, VoiceSettings(child_train="other"), 2),
        (VoiceStudy, VoiceSettings(adult_dev="other"), 3),
        (VoiceStudy, VoiceSettings(child_matched="other"), 3),
    ],
)
def test_changed_set_or_system_is_refused_until_its_stage_runs(tmp_path, study_class, settings, stage):
    record_complete_run(study_class(tmp_path, type(settings)()), {})
    study = study_class(tmp_path, settings)
    with pytest.raises(InputError, match=f"rerun with --stage {stage}$"):
        record_run(study, study.results_stage, {})
    record_run(study, stage, {})
