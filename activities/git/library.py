"""GitPython, kept from trying the first git on PATH as it is imported: a step may have put that one there."""

import os

_NO_TRIAL = {"GIT_PYTHON_GIT_EXECUTABLE": "/nonexistent/git", "GIT_PYTHON_REFRESH": "quiet"}
_before = {name: os.environ[name] for name in _NO_TRIAL if name in os.environ}
os.environ.update(_NO_TRIAL)
try:
    from git import Git
finally:
    for _name in _NO_TRIAL:
        del os.environ[_name]
    os.environ.update(_before)

__all__ = ["Git"]
