"""The conditions of each study, and the steps that its stages call. The steps are recorded, and do not run."""

import inspect
import logging
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest

from bwe.errors import InputError
from bwe.experiment import bandwidth_study, extender_runs, grid_tasks, study, voice_study
from bwe.experiment.bandwidth_study import BandwidthStudy
from bwe.experiment.condition import Condition
from bwe.experiment.step_runner import run_logged_step
from bwe.experiment.study_settings import BandwidthSettings, VoiceSettings
from bwe.experiment.voice_study import VoiceStudy
from bwe.jobs import Jobs, cluster_connections
from bwe.report import studies
from tests.support.commands import write_files


class StepCall(NamedTuple):
    name: str
    arguments: list
    keywords: dict


@pytest.fixture
def record_steps(tmp_path, monkeypatch):
    """A function that runs a stage action with `.` as the work directory, and returns its calls."""
    monkeypatch.chdir(tmp_path)
    for model in ("tri3", "tri3_nb"):
        write_files(tmp_path / "exp" / model, **{"final.alimdl": ""})
    # The weights file of any condition sets the acoustic scale.
    weights_path = write_files(tmp_path, **{"weights.conf": "--acwt=0.05\n"}) / "weights.conf"
    monkeypatch.setattr(study, "WEIGHTS_FILE", weights_path)
    calls = []

    def record_call(step, *arguments, **keywords):
        bound_step = partial(step, **keywords)
        inspect.signature(bound_step).bind(*arguments)
        arguments = [str(value) if isinstance(value, Path) else value for value in arguments]
        calls.append(StepCall(bound_step.func.__name__, arguments, bound_step.keywords))

    for module in (study, bandwidth_study, extender_runs, grid_tasks, voice_study, studies):
        monkeypatch.setattr(module, "run_logged_step", record_call)

    def run_action(action, step_name=None):
        calls.clear()
        action()
        return [call for call in calls if step_name in (None, call.name)]

    return run_action


@pytest.mark.parametrize(
    ("study_class", "settings"),
    [(BandwidthStudy, BandwidthSettings(channel="gsm", asr="hf:model")), (VoiceStudy, VoiceSettings())],
)
def test_each_condition_is_decoded_once_and_its_name_parses_back(record_steps, study_class, settings):
    current_study = study_class(".", settings)
    layout = current_study.layout
    calls = [call for action in current_study.list_stages().values() for call in record_steps(action)]
    actual = [(*call.arguments[1:], call.name) for call in calls if call.name.startswith("decode")]
    expected = []
    for condition in current_study.list_conditions():
        step_name = {"tri3": "decode_fmllr", "tri3_nb": "decode_fmllr", "hf": "decode_hf"}.get(
            condition.model, "decode_data"
        )
        expected.append(
            (str(layout.get_data_directory(condition)), str(layout.get_decode_directory(condition)), step_name)
        )
        assert Condition.from_name(condition.test_set, condition.name, condition.model, "gsm") == condition
    # VTLN also needs a first pass on the development set.
    assert sorted(call for call in actual if "dev_child" not in call[0]) == sorted(expected)


def test_narrowband_model_is_trained_and_tuned_on_narrowband_speech(record_steps):
    action = BandwidthStudy(".", BandwidthSettings(leaves=20, gaussians=40)).train_recognisers
    assert [call.arguments for call in record_steps(action, "train_deltas")] == [
        [20, 40, "data/train_adult", "data/lang", "exp/mono_ali", "exp/tri1"],
        [20, 40, "data/train_adult_nb", "data/lang", "exp/mono_nb_ali", "exp/tri1_nb"],
    ]
    assert [call.arguments[1] for call in record_steps(action, "tune_weights")] == [
        "data/dev_child",
        "data/dev_child_nb",
    ]


@pytest.mark.parametrize(("tune", "model"), [(True, "exp/extend/dcdl_edge_tuned"), (False, "exp/extend/dcdl")])
def test_extender_gets_its_model_and_only_a_builtin_one_gets_the_channel(record_steps, tune, model):
    settings = BandwidthSettings(
        methods=("fold", "dcdl_edge"), extender=("x=dir:.",), channel="gsm", tune=tune, models="tri1"
    )
    calls = record_steps(BandwidthStudy(".", settings).decode_extended_speech, "extend_audio")
    assert [(call.keywords["method"], call.keywords["channel"], call.keywords["model"]) for call in calls] == [
        *[("fold", "gsm", None)] * 2,
        *[("dcdl_edge", "gsm", Path(model))] * 2,
        ("dir:.", None, None),
    ]
    assert calls[-1].arguments == ["data/test_child_nb", "data/test_child_x"]


def test_conf_files_reach_their_steps(record_steps, tmp_path):
    config_files = {
        "mfcc.conf": "--compress=true\n--num-ceps=9\n",
        "decode.conf": "--beam=7\n",
        "dcdl.conf": "--atoms=17\n--channel=gsm\n",
        "dcdl_edge.conf": "--coding-sparsity=5\n",
        "adults.conf": "--rate-grid=1,2\n",
    }
    config_directory = write_files(tmp_path / "my conf", **config_files)
    bandwidth = BandwidthStudy(
        ".", BandwidthSettings(methods=("dcdl", "dcdl_edge"), conf=config_directory, models="tri1")
    )
    keywords = record_steps(bandwidth.extract_features, "make_mfcc")[0].keywords
    assert (keywords["compress"], keywords["options"].num_ceps) == (True, 9)
    options = record_steps(bandwidth.decode_baselines, "decode_data")[0].keywords["options"]
    assert (options.beam, options.acwt) == (7, 0.05)
    (call,) = record_steps(bandwidth.train_extenders)
    assert (call.keywords["options"].atoms, call.keywords["channel"]) == (17, "decimate")
    calls = record_steps(bandwidth.decode_extended_speech, "extend_audio")
    assert [call.keywords["overrides"] for call in calls] == [{}, {}, {"coding_sparsity": 5}, {"coding_sparsity": 5}]

    voice = VoiceStudy(".", VoiceSettings(methods=("rate",), conf=config_directory))
    assert record_steps(voice.normalise_adults, "search_voice")[0].keywords["options"].rate_grid == (1, 2)
    assert record_steps(voice.normalise_children, "search_voice")[0].keywords["options"].rate_grid[0] == 0.6


def test_decode_cmd_applies_to_decoding_and_weight_tuning_only(record_steps):
    bandwidth = BandwidthStudy(".", BandwidthSettings(nj=3, decode_cmd="run.pl"))
    calls = [call for action in bandwidth.list_stages().values() for call in record_steps(action)]
    decoding_steps = ("decode_data", "decode_fmllr", "tune_weights")
    for call in calls:
        expected_jobs = Jobs(3, "run.pl" if call.name in decoding_steps else "local")
        assert call.keywords.get("jobs", expected_jobs) == expected_jobs, call.name


def test_each_condition_is_tuned_on_matching_development_speech(record_steps, tmp_path):
    write_files(tmp_path, **{".channel": "gsm\n"})
    settings = BandwidthSettings(channel="gsm g711u", methods="fold:level=-3", models="tri1", test_set="a b")
    bandwidth = BandwidthStudy(".", settings)
    calls = record_steps(bandwidth.decode_extended_speech, "tune_weights")
    assert [(call.arguments[1], str(call.keywords["output_dir"])) for call in calls] == [
        ("data/dev_child_fold:level=-3", "exp/tri1/weights_fold:level=-3"),
        ("data/dev_child_fold:level=-3@g711u", "exp/tri1/weights_fold:level=-3@g711u"),
    ]


def test_swept_training_option_trains_one_untuned_model_for_each_value(record_steps):
    settings = BandwidthSettings(methods="scdl_spec:atoms=5,7:contrast=1,2", models="tri1")
    bandwidth = BandwidthStudy(".", settings)
    calls = record_steps(bandwidth.train_extenders)
    assert [(call.arguments[0], call.keywords["options"].atoms) for call in calls] == [
        ("exp/extend/scdl_spec:atoms=5", 5),
        ("exp/extend/scdl_spec:atoms=7", 7),
    ]
    assert not record_steps(bandwidth.tune_extenders)
    last_call = record_steps(bandwidth.decode_extended_speech, "extend_audio")[-1]
    assert (last_call.keywords["model"].name, last_call.keywords["overrides"]) == ("scdl_spec:atoms=7", {"contrast": 2})


def test_extended_model_is_trained_on_the_extended_training_set(record_steps):
    bandwidth = BandwidthStudy(".", BandwidthSettings(methods="fold", models="tri1_ext"))
    calls = record_steps(bandwidth.decode_extended_speech, "train_deltas")
    assert [call.arguments[2:] for call in calls] == [
        ["data/train_adult_nbi", "data/lang", "exp/mono_ext_nbi_ali", "exp/tri1_ext_nbi"],
        ["data/train_adult_fold", "data/lang", "exp/mono_ext_fold_ali", "exp/tri1_ext_fold"],
    ]


@pytest.mark.parametrize(("file_name", "annotation"), [("d1.wav", None), ("t1.wav", "weights of wb")])
def test_precomputed_extender_is_tuned_only_if_it_has_development_audio(record_steps, tmp_path, file_name, annotation):
    write_files(tmp_path / "data/dev_child", utt2spk="d1 d\nt1 d\n")
    write_files(tmp_path / "data/test_child", utt2spk="t1 t\n")
    write_files(tmp_path / "audio", **{file_name: ""})
    bandwidth = BandwidthStudy(".", BandwidthSettings(methods="nbi", extender=("x=dir:audio",), models="tri1"))
    assert len(record_steps(bandwidth.decode_extended_speech, "tune_weights")) == (annotation is None)
    assert bandwidth.annotate_conditions().get(Condition.from_name("test_child", "x", "tri1")) == annotation


def test_quality_set_is_the_reference_of_the_quality_measures(record_steps):
    settings = BandwidthSettings(methods=("nbi",), quality_set="subset")
    (call,) = record_steps(BandwidthStudy(".", settings).measure_quality)
    assert call.arguments == ["data/subset", "data/test_child_nbi", "exp/quality/test_child_nbi.tsv"]


def test_each_voice_model_uses_its_training_and_development_sets(record_steps):
    action = VoiceStudy(".", VoiceSettings(adult_dev="dev_adult")).train_recognisers
    assert [call.arguments[::2] for call in record_steps(action, "train_mono")] == [
        ["data/train_adult", "exp/word"],
        ["data/train_child", "exp/word_child"],
    ]
    assert [call.arguments[1:] for call in record_steps(action, "tune_weights")] == [
        ["data/dev_adult", "exp/word"],
        ["data/dev_child", "exp/word_child"],
    ]


def test_backoff_reuses_the_searches_of_its_prefixes(record_steps):
    settings = VoiceSettings(methods=("rate+vtln+backoff", "vtln", "baseline"))
    calls = record_steps(VoiceStudy(".", settings).normalise_children)
    search_prefix = "exp/word/search_test_child_"
    first_pass = "exp/word/decode_test_child_baseline"
    assert [call.arguments for call in calls if call.name == "search_voice"] == [
        ["rate", "exp/word/graph", "data/test_child", first_pass, f"{search_prefix}rate"],
        ["vtln", "exp/word/graph", "data/test_child_rate", first_pass, f"{search_prefix}rate+vtln"],
        ["vtln", "exp/word/graph", "data/test_child", first_pass, f"{search_prefix}vtln"],
    ]
    call = [call for call in calls if call.name == "normalise_voice"][-1]
    assert call.arguments == [f"{search_prefix}rate+vtln", "data/test_child_rate", "data/test_child_rate+vtln+backoff"]
    assert call.keywords["backoff"] == Path(f"{search_prefix}vtln")


@pytest.mark.parametrize("name", ["vtln+rate", "vtln+backoff", "rate+backoff", "backoff", "rate+", "vtln+vtln", "net"])
def test_invalid_voice_condition_is_rejected(name):
    with pytest.raises(InputError, match="unknown method"):
        VoiceStudy(".", VoiceSettings(methods=(name,)))


def test_note_is_in_both_tables_and_the_report(record_steps):
    bandwidth = BandwidthStudy(".", BandwidthSettings(note="Text.", channel="gsm"))
    calls = record_steps(partial(studies.write_results, bandwidth))
    step_names = [call.name for call in calls if "Text. Channel: gsm." in call.arguments]
    assert step_names == ["write_quality_table", "write_wer_table", "write_report"]


def test_run_logged_step_names_a_failing_step_and_closes_cluster_connections():
    events = []

    def train_model():
        cluster_connections.callback(events.append, "closed")
        raise InputError("no data")

    with pytest.raises(InputError, match=r"^train_model: no data$"):
        run_logged_step(partial(train_model))
    assert events == ["closed"]


def test_run_logged_step_returns_the_result():
    assert run_logged_step(max, 1, 2) == 2


@pytest.mark.parametrize(
    ("study_class", "settings"), [(BandwidthStudy, BandwidthSettings()), (VoiceStudy, VoiceSettings())]
)
def test_second_run_of_a_stage_calls_the_same_steps(record_steps, study_class, settings):
    for action in study_class(".", settings).list_stages().values():
        assert record_steps(action) == record_steps(action)


def test_run_study_without_a_work_directory_names_stage_1(tmp_path):
    with pytest.raises(InputError, match="run stage 1"):
        studies.run_study(VoiceStudy(tmp_path / "missing", VoiceSettings()))


def test_run_study_writes_stage_logs_and_propagates_only_enabled_levels(tmp_path, monkeypatch, caplog):
    def write_records():
        logging.getLogger("bwe.step").debug("debug record")
        logging.getLogger("bwe.step").warning("warning record")

    write_files(tmp_path / "data/local", lexicon_txt="")
    voice = VoiceStudy(tmp_path, VoiceSettings())
    monkeypatch.setattr(voice, "prepare_language", write_records)
    caplog.set_level(logging.WARNING, "bwe")
    caplog.handler.setLevel(logging.NOTSET)
    studies.run_study(voice, last_stage=2)
    assert "debug record" in (tmp_path / "log/stage2.log").read_text()
    assert caplog.messages == ["warning record"]
    assert logging.getLogger("bwe").level == logging.WARNING


@pytest.mark.parametrize(("shipped", "has_trainer"), [(False, True), (True, True), (False, False)])
def test_network_is_trained_once_for_all_channels_or_is_labelled_shipped(
    record_steps, monkeypatch, shipped, has_trainer
):
    monkeypatch.setattr(extender_runs, "is_trainer_installed", lambda method: has_trainer)
    bandwidth = BandwidthStudy(
        ".", BandwidthSettings(methods="net_asr", channel="gsm g711u", models="tri1", shipped=shipped)
    )
    calls = record_steps(bandwidth.train_extenders)
    models = {call.keywords["model"] for call in record_steps(bandwidth.decode_extended_speech, "extend_audio")}
    annotations = list(bandwidth.annotate_conditions().values())
    if has_trainer and not shipped:
        assert [(call.keywords["channel"], call.keywords["recogniser"]) for call in calls] == [
            ("decimate", Path("exp/tri1"))
        ]
        assert (models, annotations) == ({Path("exp/extend/net_asr")}, [])
    else:
        assert (calls, models, annotations) == ([], {None}, ["shipped network"] * 2)
