import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.errors import InputError
from bwe.runtime import serialization

MEANS = np.arange(9000.0)


def save_model(path):
    serialization.save_archive(path, "model", {"phones": ["é"]}, {"means": MEANS})
    return path


def encode_header(**fields):
    return np.frombuffer(json.dumps({"kind": "model", "version": 1} | fields).encode(), np.uint8)


def test_saved_archive_is_readable_by_numpy(tmp_path):
    path = save_model(tmp_path / "final.mdl")
    assert np.array_equal(np.load(path)["means"], MEANS)
    assert serialization.load_archive(path, "model")[0] == {"phones": ["é"]}


@given(st.integers(-250, 500), st.integers(1, 255))
def test_corrupt_byte_is_detected_or_harmless(tmp_path_factory, byte_index, bit_mask):
    path = save_model(tmp_path_factory.getbasetemp() / "changed.mdl")
    data = bytearray(path.read_bytes())
    data[byte_index] ^= bit_mask
    path.write_bytes(data)
    try:
        assert np.array_equal(serialization.load_archive(path, "model")[1]["means"], MEANS)
    except InputError as error:
        assert "changed.mdl is damaged" in str(error)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: data[:9000],
        lambda data: data.replace(b"(9000,", b"(1000,"),
    ],
)
def test_truncated_file_or_array_is_reported(tmp_path, damage):
    path = save_model(tmp_path / "final.mdl")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"final\.mdl is damaged"):
        serialization.load_archive(path, "model")


class TouchOnUnpickle:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickle_is_not_loaded(tmp_path):
    np.savez(tmp_path / "model.npz", header=encode_header(), means=np.array([TouchOnUnpickle(tmp_path / "ran")]))
    with pytest.raises(InputError, match="damaged"):
        serialization.load_archive(tmp_path / "model.npz", "model")
    assert not (tmp_path / "ran").exists()


def test_compressed_archive_is_refused(tmp_path):
    np.savez_compressed(tmp_path / "model.npz", header=encode_header(), means=np.zeros(100_000))
    with pytest.raises(InputError, match="not a bwe model"):
        serialization.load_archive(tmp_path / "model.npz", "model")


@pytest.mark.parametrize(("fields", "message"), [({"kind": "graph"}, "holds a bwe graph"), ({"version": 2}, "upgrade")])
def test_wrong_kind_or_later_version_is_refused(tmp_path, fields, message):
    np.savez(tmp_path / "model.npz", header=encode_header(**fields))
    with pytest.raises(InputError, match=message):
        serialization.load_archive(tmp_path / "model.npz", "model")
