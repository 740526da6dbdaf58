"""A person's trust in a repository, for CLIs that cannot save it because their settings are unwritable in the sandbox.

A CLI takes a prompt only once its dialog is answered. From then on, the run's other consoles of that CLI do not ask.
"""

from contextlib import suppress
from pathlib import Path

_ASK = r"""printf '\033]7501;state=blocked:kind=permission:id=trust\033\\'
printf 'Trust this folder? %s will load its settings, hooks and MCP servers for this run, inside the sandbox.\n' "$0"
printf '%s\n\nEnter trusts it, and Ctrl+C does not. ' "$PWD"
read -r _ && exec "$@"
"""
_WILL_ASK = "will ask whether you trust"


def warning(title: str, program: str, repository: Path) -> str:
    return f"{title} {_WILL_ASK} {repository}. Run `{program}` there once to answer."


def is_warning(text: str) -> bool:
    return _WILL_ASK in text


def _marker(run_scratch: Path, provider: str) -> Path:
    return run_scratch / f".trusted-by-{provider}"


def remember(run_scratch: Path, provider: str) -> None:
    with suppress(FileNotFoundError):  # the run has closed
        _marker(run_scratch, provider).touch()


def is_given(run_scratch: Path, provider: str) -> bool:
    return _marker(run_scratch, provider).exists()


def asking_first(title: str) -> list[str]:
    """A prefix for the command line of a CLI whose own dialog does not go on unless it can save the answer."""
    return ["/bin/sh", "-c", _ASK, title]
