import kaldiio
import numpy as np
import pytest

from bwe.errors import InputError
from bwe.features.archive import read_matrix


def test_read_matrix_rejects_truncated_and_pickled_archives(tmp_path):
    kaldiio.save_ark(str(tmp_path / "truncated.ark"), {"a": np.ones((20, 13), np.float32)})
    (tmp_path / "truncated.ark").write_bytes((tmp_path / "truncated.ark").read_bytes()[:-52])
    kaldiio.save_ark(str(tmp_path / "pickle.ark"), {"a": np.ones((2, 2))}, write_function="pickle")
    for name in ("truncated.ark", "pickle.ark"):
        with pytest.raises(InputError, match=f"{name}:2 is damaged"):
            read_matrix(f"{tmp_path / name}:2")
