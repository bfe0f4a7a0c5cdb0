"""How every numba kernel is compiled: without the GIL, and cached in the user's cache folder."""

import hashlib
import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _cache_folder(package: Path) -> str:
    """Named after the kernel sources of the package and of this one, as numba misses a change in another file."""
    sources = (path.read_bytes() for path in [*sorted(package.rglob("*.py")), Path(__file__).with_name("outlines.py")])
    digest = hashlib.sha256(b"".join(source for source in sources if b"config.jit" in source))
    digest.update(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("crowdward")
    return str(Path(root, f"{package.name}-{digest.hexdigest()[:16]}"))


def _compile(function: Function, **options: Any) -> Function:
    package = Path(inspect.getfile(function)).parents[function.__module__.count(".") - 1]
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder(package)
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function))
    finally:
        numba.config.CACHE_DIR = before


def kernel(function: Function) -> Function:
    """Compile a function that may create arrays."""
    return _compile(function)


def inner(function: Function) -> Function:
    """Compile a function that creates no arrays. It skips reference counting, which would dominate a hot loop."""
    return _compile(function, _nrt=False, forceinline=True)


def part(function: Function) -> Function:
    """Like `inner`, for a function that only other kernels call. With no way in from Python, it compiles sooner."""
    return cast(Function, register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function))
