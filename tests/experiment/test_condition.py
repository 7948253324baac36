import pytest

from bwe.errors import InputError
from bwe.experiment.condition import Condition, Transform
from bwe.experiment.extender_selection import select_extenders
from bwe.experiment.layout import ExperimentLayout


@pytest.mark.parametrize(
    ("name", "channel", "baseline_name", "data_name"),
    [
        ("wb", None, "nbi", "test"),
        ("nb", "gsm", "nbi", "test_nb"),
        ("net", "gsm", "nbi", "test_net"),
        ("wb+vtln_speaker", None, "nbi", "test_wb+vtln_speaker"),
        ("nb+vtln_speaker", "gsm", "nbi", "test_nb+vtln_speaker"),
        ("baseline", None, "baseline", "test"),
        ("rate+pitch", None, "baseline", "test_rate+pitch"),
    ],
)
def test_name_round_trips_and_determines_baseline_and_directories(name, channel, baseline_name, data_name):
    condition, layout = Condition.from_name("test", name, "tri1_nb", "gsm"), ExperimentLayout("work")
    baseline = condition.get_baseline("gsm")
    assert (condition.name, condition.channel) == (name, channel)
    assert (baseline.name, baseline.model) == (baseline_name, "tri1")
    assert str(layout.get_data_directory(condition)) == f"work/data/{data_name}"
    assert str(layout.get_decode_directory(condition)) == f"work/exp/tri1_nb/decode_test_{name}"


def test_name_that_would_select_another_directory_is_refused():
    with pytest.raises(InputError, match="write 'pitch'"):
        Condition.from_name("test", "baseline+pitch", "word")


def test_extender_cannot_take_the_name_of_a_voice_transform():
    with pytest.raises(InputError, match="'pitch' is taken"):
        select_extenders("", ["pitch=dir:."])


@pytest.mark.parametrize(
    ("options", "expected_name"),
    [
        ((("contrast", 0.5),), "net:contrast=0.5"),
        ((("contrast", 0.50000001),), "net:contrast=0.50000001"),
        ((("contrast", 1.0), ("limit", 1e20)), "net:contrast=1:limit=1e20"),
        ((("band", (3, 3.5)), ("mode", "edge"), ("smooth", False)), "net:band=3,3.5:mode=edge:smooth=false"),
    ],
)
def test_options_are_in_the_name_and_parse_back(options, expected_name):
    condition = Condition("test", "gsm", (Transform("net", options), Transform("vtln")), "tri1")
    assert condition.name == f"{expected_name}+vtln"
    assert Condition.from_name("test", condition.name, "tri1", "gsm") == condition


@pytest.mark.parametrize("name", ["net:contrast", "net:contrast=", "net:contrast=../x", "wb:contrast=1"])
def test_malformed_option_is_refused(name):
    with pytest.raises(InputError, match="write "):
        Condition.from_name("test", name, "tri1")
