"""The rows that the settings select."""

import pytest

from bwe.errors import InputError
from bwe.experiment.bandwidth_study import BandwidthStudy
from bwe.experiment.condition import Condition
from bwe.experiment.study_settings import BandwidthSettings


def list_conditions(**settings):
    return BandwidthStudy(".", BandwidthSettings(**{"matched_set": ""} | settings)).list_conditions()


def list_rows(**settings):
    return [f"{condition.name}:{condition.model}" for condition in list_conditions(**settings)]


def test_default_models_add_vtln_and_training_on_extended_speech():
    def list_model_rows(model):
        names = ("nbi", "net", "net+vtln_speaker", "fold")
        return [f"wb:{model}", f"wb+vtln_speaker:{model}", f"nb:{model}_nb", *(f"{name}:{model}" for name in names)]

    assert list_rows(methods=("net", "fold", "net"), asr="hf:model") == [
        *list_model_rows("tri1"),
        *("nbi:tri1_ext", "net:tri1_ext"),
        *list_model_rows("tri3"),
        *("wb:hf", "nbi:hf", "net:hf", "fold:hf"),
    ]


def test_rows_are_the_product_and_each_has_its_baseline():
    conditions = list_conditions(
        test_set="a b", channel="gsm g711u decimate", methods="fold:level=0,3 noise", models="mono tri3"
    )
    # For each set and model: wb, and for each channel nb, nbi and three extenders.
    assert len(conditions) == len(set(conditions)) == 2 * 2 * (1 + 3 * 5)
    assert all(condition.get_baseline("gsm") in conditions for condition in conditions)
    for condition in conditions:
        assert Condition.from_name(condition.test_set, condition.name, condition.model, condition.channel) == condition


def test_extended_model_brings_the_baselines_of_its_wideband_version():
    assert list_rows(methods="fold", models="tri3_ext") == ["wb:tri3", "nbi:tri3", "nbi:tri3_ext", "fold:tri3_ext"]


def test_narrowband_set_has_no_row_that_needs_an_original():
    settings = BandwidthSettings(test_set="calls", narrowband_sets=("calls",), matched_set="", methods="oracle net")
    conditions = BandwidthStudy(".", settings).create_row_tasks()
    assert {condition.name for condition in conditions} == {"nb", "nbi", "net", "net+vtln_speaker"}
    assert all(condition.model for condition in conditions)


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        ("fold,noise:level=1,2.0, oracle", ["fold", "noise:level=1", "noise:level=2", "oracle"]),
        ("FOLD:Level=-6,-6.0", ["fold:level=-6"]),
        ("dcdl:window=hann,sine:gain-low=5", ["dcdl:gain_low=5:window=hann", "dcdl:gain_low=5:window=sine"]),
        ("scdl_spec:speeds=1,1.3", ["scdl_spec:speeds=1,1.3"]),
    ],
)
def test_method_list_expands_to_canonical_names(methods, expected):
    assert [condition.name for condition in list_conditions(methods=methods, models="tri1")][3:] == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": "fold:levl=1"}, "fold:levl=1: --levl is not supported here; use --level"),
        ({"methods": "fold:level=1,x"}, "'x' is not a number"),
        ({"methods": "fold:level"}, "as OPTION=VALUE"),
        ({"methods": "fold:level=1:level=2"}, "specified twice"),
        ({"methods": "nbi:level=1"}, "nbi has no options"),
        ({"methods": "scdl_spec:contrast=1,0"}, "scdl_spec:contrast=0: --contrast must be above 0"),
        (
            {"methods": "dcdl" + "".join(f":{name}=1,2,3,4,5,6" for name in ("atoms", "frames", "seed", "sparsity"))},
            "limit",
        ),
        ({"models": "tri4"}, "'tri4' is not one of"),
        ({"models": "tri3", "adapt": False}, "--adapt false leaves out tri3"),
        ({"channel": ","}, "--channel names nothing"),
        ({"channel": "gsm g711u", "extender": ("x=dir:.",)}, "one channel"),
        ({"test_set": "a A_nbi"}, "would share data/"),
    ],
)
def test_invalid_grid_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        list_conditions(**settings)
