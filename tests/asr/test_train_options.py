"""A training option takes effect or is rejected."""

import pytest

from bwe.asr.gmm.options import LdaOptions, MonoOptions, SatOptions, TrainOptions
from bwe.asr.options import AlignOptions
from bwe.errors import InputError


@pytest.mark.parametrize(
    ("option_class", "values", "message"),
    [
        (MonoOptions, {"totgauss": 1000, "gauss_per_state": (2, 3)}, "--totgauss has no effect"),
        (MonoOptions, {"power": 0.5, "gauss_per_state": (2, 3)}, "--power has no effect"),
        (TrainOptions, {"num_iters": 1}, "--num-iters must be 2"),
        (TrainOptions, {"num_iters": 10, "max_iter_inc": 9}, "use 8 or less"),
        (TrainOptions, {"realign_iters": (0, 5, 35)}, "--realign-iters lists 0,35"),
        (LdaOptions, {"num_iters": 5, "mllt_iters": (2, 5)}, "--mllt-iters lists 5"),
        (SatOptions, {"fmllr_iters": (40,)}, "--fmllr-iters lists 40"),
        (SatOptions, {"silence_weight": -1.0}, "--silence-weight must be"),
        (AlignOptions, {"retry_beam": 5.0}, "narrower than --beam=10"),
    ],
)
def test_option_without_effect_is_rejected(option_class, values, message):
    with pytest.raises(InputError, match=message):
        option_class(**values)


def test_default_schedules_shorten_to_fit_num_iters():
    assert SatOptions(num_iters=6, beam=100.0).last_growth_iteration == 4


def test_fewer_gaussians_than_states_are_rejected(run_command, demo_work_directory, tmp_path):
    inputs = (demo_work_directory / "data/train_adult", demo_work_directory / "data/lang")
    assert "--totgauss=10 is below" in run_command("train-mono", "--totgauss", 10, *inputs, tmp_path / "mono", status=1)
    message = run_command(
        "train-deltas", 300, 200, *inputs, demo_work_directory / "exp/mono", tmp_path / "tri1", status=1
    )
    assert "TOT-GAUSS (200) is below NUM-LEAVES (300)" in message
