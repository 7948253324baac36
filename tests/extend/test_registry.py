from dataclasses import dataclass, replace

import numpy as np
import pytest

from bwe.errors import InputError
from bwe.extend import methods
from bwe.extend.options import METHODS, NetOptions
from tests.support.commands import ROOT

STORED_NET = ROOT / "tests/stored/1/net"


@dataclass(frozen=True)
class LookaheadOptions(NetOptions):
    lookahead_frames: int = 3


def test_method_with_an_extra_option_shares_a_stored_model(monkeypatch):
    monkeypatch.setitem(METHODS, "lookahead", replace(METHODS["net"], options_class=LookaheadOptions))
    options, stored_options = (methods.load(name, STORED_NET).options for name in ("lookahead", "net"))
    assert stored_options.width != NetOptions.width
    assert (options.lookahead_frames, options.width) == (3, stored_options.width)


def test_model_is_not_saved_under_an_ambiguous_method(monkeypatch, tmp_path):
    monkeypatch.setitem(METHODS, "twin", replace(METHODS["net"], model="twin"))
    with pytest.raises(InputError, match="2 entries"):
        methods.load("net").save(tmp_path)


def test_trainable_method_without_a_model_name_is_refused(monkeypatch):
    monkeypatch.setitem(METHODS, "net", replace(METHODS["net"], model=None))
    with pytest.raises(InputError, match="needs model="):
        methods.extend(np.zeros(80, np.float32), "net")
