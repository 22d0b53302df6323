"""The one place that sets Numba's options and looks after its cache.

Kernels never use ``fastmath``: it would let results depend on the processor.
"""

import hashlib
import logging
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.cgutils import unpack_tuple
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_compiling = threading.Lock()
_log = logging.getLogger(__name__)


def jitted(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Like `jitted`, for an inner-loop function: always inlined, and unable to allocate.

    It skips reference counting, whose atomic operations cost more than a short loop does. So it
    may return an array only to another inlined function: any other caller would free it.
    """
    options = {"no_cpython_wrapper": True, "forceinline": True, "_nrt": False, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def switch(functions: Sequence[Callable[..., None]]) -> Callable[[int, tuple[Any, ...]], None]:
    """A compiled `call(which, arguments)`. A kernel that takes a function could not be cached."""

    def typer(typing: Any, which: Any, arguments: Any) -> Any:
        callees = [typing.resolve_value_type(function) for function in functions]
        signatures = [callee.get_call_type(typing, tuple(arguments), {}) for callee in callees]

        def build(context: Any, builder: Any, _: Any, operands: Any) -> None:
            unpacked, end = unpack_tuple(builder, operands[1]), builder.append_basic_block()
            cases = builder.switch(operands[0], end)
            for number, (callee, signature) in enumerate(zip(callees, signatures, strict=True)):
                builder.position_at_end(builder.append_basic_block())
                cases.add_case(number, builder.block)
                context.get_function(callee, signature)(builder, unpacked)
                builder.branch(end)
            builder.position_at_end(end)

        return numba.void(which, arguments), build

    return cast(Callable[[int, tuple[Any, ...]], None], numba.extending.intrinsic(typer))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, once per machine, and release the GIL in it.

    Each new combination of argument types, layouts and write flags compiles it again.
    """
    dispatcher: Any = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal dispatcher
        if dispatcher is None:
            with _compiling:
                dispatcher = dispatcher or _compile(function, arguments)
        return dispatcher(*arguments)

    return cast(Function, call)


def _compile(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    folder = _cache_folder(function)
    # Numba has no per-function cache folder: it reads this setting when it wraps a function.
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
    try:
        dispatcher = numba.njit(cache=folder is not None, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    with FileLock(folder / "lock") if folder else nullcontext():
        if not (folder and any(folder.rglob("*.nbi"))):
            name = f"{function.__module__.rpartition('.')[2]}.{function.__name__.lstrip('_')}"
            _log.info("Compiling the kernel %s%s.", name, ", once" if folder else "")
        dispatcher.compile(tuple(numba.typeof(argument) for argument in arguments))
    return dispatcher


def _cache_folder(function: Callable[..., Any]) -> Path | None:
    """A folder named after all the source that the kernel is built from, if one can be written."""
    digest = hashlib.sha256()
    for module in sorted(_modules_used(function.__module__, set())):
        digest.update(Path(str(sys.modules[module].__file__)).read_bytes())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("netensemble"))
    folder = root / "kernels" / f"{function.__name__}-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "lock").touch()
    except OSError:
        return None
    return folder


def _modules_used(module: str, found: set[str]) -> set[str]:
    found.add(module)
    for value in list(vars(sys.modules[module]).values()):
        home = getattr(value, "__module__", None) or getattr(value, "__name__", "")
        if str(home).startswith("netensemble.") and home not in found:
            _modules_used(home, found)
    return found
