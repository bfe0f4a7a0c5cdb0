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
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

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
    return _compile(function, _nrt=True, forceinline=False)  # or it would take both from a kernel that calls it


def inner(function: Function) -> Function:
    """Compile a function that creates no arrays. It skips reference counting, which would dominate a hot loop."""
    return _compile(function, _nrt=False, forceinline=True)


def part(function: Function) -> Function:
    """Like `inner`, for a function that only other kernels call. With no way in from Python, it compiles sooner."""
    return cast(Function, register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function))


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Have the processor start loading `array[row]`. It changes no result, and a row out of range does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        struct, byte, word = context.make_array(array)(context, builder, arguments[0]), ir.IntType(8), ir.IntType(32)
        offset = builder.mul(arguments[1], builder.extract_value(struct.strides, 0))
        address = builder.gep(builder.bitcast(struct.data, byte.as_pointer()), [offset])
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), [address, *map(word, (0, 3, 1))])

    return numba.void(array, numba.int64), generate
