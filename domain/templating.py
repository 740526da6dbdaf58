"""`{{task}}`, `{{context}}`, `{{phase}}`, `{{team}}` and `{{inputs.NAME}}`, in a step's texts."""

import re
from collections.abc import Mapping

NAMES = ("task", "context", "phase", "team")
INPUT_PREFIX = "inputs."
AUTO = "auto"
"""The value of a step's worktree that stands for a branch named after the run and the step."""
LONGEST_IN_A_BRANCH = 40

VARIABLE = re.compile(r"\$\{(\w+)\}")
"""`${NAME}`, in a step's `env` or a URL to notify. It is taken from the user's environment."""

_KNOWN = re.compile("|".join([*NAMES, r"inputs\.[\w-]{1,56}"]))
_PLACEHOLDER = re.compile(r"(?!(?<=\$)\{\{ *inputs)\{\{ *(" + _KNOWN.pattern + r") *\}\}")
_ANY_PLACEHOLDER = re.compile(r"(?<!\$)\{\{ *([A-Za-z_][\w.-]{0,63}) *\}\}")  # `${{ }}` is GitHub Actions' own
# What `git check-ref-format --branch` refuses.
_NO_BRANCH = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[-/]|[/.]$|^(@|HEAD)$")


def uses(text: str, name: str) -> bool:
    return name in _PLACEHOLDER.findall(text)


def unknown_names(text: str) -> list[str]:
    """The names in what looks like a placeholder, and will stay as it is written."""
    return [name for name in dict.fromkeys(_ANY_PLACEHOLDER.findall(text)) if not _KNOWN.fullmatch(name)]


def input_names(text: str) -> list[str]:
    names = dict.fromkeys(_PLACEHOLDER.findall(text))
    return [name.removeprefix(INPUT_PREFIX) for name in names if name.startswith(INPUT_PREFIX)]


def fill(text: str, values: Mapping[str, str]) -> str:
    """Fills placeholders in one pass, so a placeholder inside a value stays as it is."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def fill_branch(template: str, values: Mapping[str, str]) -> str:
    """A task is free text, so each value is first reduced to what a branch name can hold."""
    words = {name: re.sub(r"[^\w-]+", "-", value)[:LONGEST_IN_A_BRANCH].strip("-") for name, value in values.items()}
    branch = fill(template, {name: word or name for name, word in words.items()})
    return fill(template, {name: name for name in words}) if _NO_BRANCH.search(branch) else branch  # as for "HEAD"


def names_a_branch(template: str) -> bool:
    return not _NO_BRANCH.search(fill_branch(template, dict.fromkeys(_PLACEHOLDER.findall(template), "")))
