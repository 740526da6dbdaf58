"""Keeps the service small. Most of what it holds is code and models that were built at import."""

import ctypes
import gc
import importlib.util
import linecache
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partialmethod

from pydantic import BaseModel, TypeAdapter

# From glibc's malloc.h.
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_LARGE_BYTES = 2**17


def start_small() -> None:
    """Call it before the heavy imports, and before any thread starts."""
    gc.disable()  # imports make no garbage, and collecting slows them by a quarter
    if platform.libc_ver()[0] == "glibc":  # not through its variables, which agents would inherit
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_ARENA_MAX, 1)  # or each thread keeps a heap of its own, though only one runs at a time
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)  # or large buffers are no longer given back after the first


def _import_bare(name: str) -> None:
    """A package whose `__init__` runs only once a name is asked of it. Its modules can be imported without."""
    if not ((spec := importlib.util.find_spec(name)) and (loader := spec.loader)):
        raise ModuleNotFoundError(name)
    package = sys.modules[name] = importlib.util.module_from_spec(spec)

    def complete(attribute: str) -> object:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = complete


@contextmanager
def _adapters_deferred() -> Iterator[None]:
    eager = TypeAdapter.__init__
    TypeAdapter.__init__ = partialmethod(eager, config={"defer_build": True})  # type: ignore[assignment, method-assign]
    try:
        yield
    finally:
        TypeAdapter.__init__ = eager  # type: ignore[method-assign]


def import_libraries() -> None:
    """Of their hundreds of models a few are ever used, so each is built at its first use. Ours are built at once."""
    # These would load MCP's client and high-level server, and the messages of Temporal Cloud's own API.
    for name in ("mcp", "mcp.server", "temporalio.api.cloud.cloudservice.v1"):
        _import_bare(name)
    sys.modules["pydantic.v1"] = None  # type: ignore[assignment]  # FastAPI loads it only to refuse its models
    BaseModel.model_config["defer_build"] = True
    with _adapters_deferred():
        importlib.import_module("mcp_types")
    for name in ("fastapi", "mcp.server.streamable_http_manager"):
        importlib.import_module(name)
    del BaseModel.model_config["defer_build"]


def settle() -> None:
    """Call it once all is loaded."""
    linecache.clearcache()  # pydantic has read our sources, for the descriptions of fields
    gc.freeze()
    gc.enable()
