"""Turns a Python's editable installs of the project to the worktree that it runs for.

Any Python 3 that a step starts in a worktree imports this through PYTHONPATH, after it has read its .pth files.
So it uses only the standard library, and nothing recent of that.
"""
# ruff: noqa: INP001, PTH100, PTH117, PTH118, PTH120, PTH206
# It is no part of a package, and pathlib would slow the start of every Python.

import importlib
import os
import sys

_WORKTREE = os.environ.get("TEAMRUN_WORKTREE", "")
_CHECKOUTS = os.environ.get("TEAMRUN_CHECKOUTS", "").split(os.pathsep)


def _is_in(path: str, folder: str) -> bool:
    return bool(folder) and (path + os.sep).startswith(folder + os.sep)


def _turned(path: str) -> str:
    real = os.path.realpath(path)
    is_installed = _is_in(real, os.path.dirname(os.path.dirname(os.path.realpath(os.__file__))))
    if not os.path.isabs(path) or _is_in(real, _WORKTREE) or is_installed or "site-packages" in real.split(os.sep):
        return path
    worktrees = os.path.dirname(_WORKTREE)
    if worktrees.endswith(".worktrees") and _is_in(real, worktrees):  # another worktree's set-up installed it
        return os.path.join(_WORKTREE, *os.path.relpath(real, worktrees).split(os.sep)[1:])
    return next((_WORKTREE + real[len(top) :] for top in _CHECKOUTS if _is_in(real, top)), path)


def _turn_finders() -> None:
    """Setuptools, and the backends that use the `editables` package, map each module to its file."""
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            files = getattr(module, "MAPPING", {})
            for folders in getattr(module, "NAMESPACES", {}).values():
                folders[:] = map(_turned, folders)
        elif name == "editables.redirector":
            files = getattr(module.RedirectingFinder, "_redirections", {})
        else:
            continue
        files.update({key: _turned(path) for key, path in files.items()})


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]
    ours = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)  # the one that this hides
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)
        if _WORKTREE:
            sys.path[:] = map(_turned, sys.path)
            _turn_finders()


if __name__ == "sitecustomize":
    _start()
