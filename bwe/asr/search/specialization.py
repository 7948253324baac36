"""Compiling the search for a particular scorer.

numba cannot cache a kernel that receives another kernel as an argument or in a closure. A template therefore calls
the global name `score_block`, and is compiled in a copy of its module's namespace that binds that name.
"""

import hashlib
import threading
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, SupportsIndex

from bwe.asr.search.scorer import BlockKernel
from bwe.runtime.jit import compile_kernel

# Jobs are threads, and must share one compiled copy.
_specialization_lock = threading.Lock()


def score_block(parameters: object, pdf: SupportsIndex, block: object, scratch: object) -> object:
    """The placeholder that `specialize_kernel` replaces with a scorer's block kernel."""
    raise TypeError("a kernel template must be compiled with specialize_kernel")


def specialize_kernel(block_kernel: BlockKernel, *templates: Callable[..., object]) -> Callable[..., Any]:
    """Compile `templates`, functions of one module, and return the last. Each may call those before it."""
    with _specialization_lock:
        return _compile_templates(block_kernel, templates)


@cache
def _compile_templates(block_kernel: Any, templates: tuple[FunctionType, ...]) -> Callable[..., Any]:
    # The qualified name selects the cache file. The block kernel's cache path contains the digest of its source,
    # so editing a scorer recompiles its copy of the search.
    identity = (block_kernel.__module__, block_kernel.__qualname__, block_kernel.stats.cache_path)
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    namespace = templates[0].__globals__ | {score_block.__name__: block_kernel}
    for template in templates:
        function = FunctionType(template.__code__, namespace)
        function.__qualname__ = f"{template.__name__}_{digest}"
        namespace[template.__name__] = compile_kernel(function)
    return namespace[templates[-1].__name__]
