"""The decorator for compiled kernels, and their disk cache."""

import hashlib
import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

log = logging.getLogger(__name__)


def compile_kernel(function: Callable[..., Any]) -> Any:
    """Compile with numba, without the GIL, and keep the machine code in the user's cache directory."""
    fastmath_flags = {"contract", "reassoc", "nsz", "arcp"}
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath_flags)(function)
    previous_cache_directory = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(_get_cache_root() / _hash_module(function.__module__))  # type: ignore[attr-defined]
    try:
        dispatcher._cache = _KernelCache(function)
    except RuntimeError:  # numba found no writable directory
        _warn_uncached()
    finally:
        numba.config.CACHE_DIR = previous_cache_directory  # type: ignore[attr-defined]
    return dispatcher


class _KernelCache(FunctionCache):
    """A cache that survives damaged files, and loads machine code without initialising numba's compiler.

    That initialisation would dominate short commands. This class uses numba's internals, hence
    the upper limit on its version in pyproject.toml.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise any exception
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # a full disk, or a damaged index that could not be replaced
            _warn_uncached()


def _get_cache_root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "bwe")


@cache
def _hash_module(module_name: str) -> str:
    """A digest of all that is compiled into a module's kernels. numba itself checks only the defining file."""
    namespace = vars(sys.modules[module_name])
    source_paths = (Path(__file__), Path(__file__).with_name("simd.py"), Path(namespace["__file__"]))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in source_paths))
    for name, value in namespace.items():
        if is_jitted(value) and value.__module__ != module_name:
            digest.update(_hash_module(value.__module__).encode())
        elif name.isupper() and isinstance(value, int | float | tuple):
            digest.update(repr(value).encode())
    return digest.hexdigest()[:16]


@cache
def _warn_uncached() -> None:
    log.warning("compiled code cannot be cached, so every start is slow; set XDG_CACHE_HOME to a writable directory")
