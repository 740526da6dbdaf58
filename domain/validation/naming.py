"""A finding is worded twice: for the file, with ids and keys, and for the canvas, with titles and plain words."""

import re
from collections.abc import Iterable, Mapping

_MENTION = re.compile("'\0([^\0]*)\0'|\0([^\0]*)\0")
_KEY = re.compile(r"`([a-z][\w.]*)(?:: (\w+))?`")
_MARKER_TITLES = {"start": "Start", "end": "End", "join": "Join", "wait": "Wait for me"}
_LABELS = {"when": "Condition", "each": "Items", "run": "Command", "ownWorktree": "Own checkout", "env": "Variables"}


def mention(step: object) -> str:
    """Marks a step's id in a message, with a character that no id holds."""
    return f"\0{step}\0"


def mention_all(steps: Iterable[str]) -> str:
    return ", ".join(map(mention, steps))


def title_of(step: Mapping[str, object]) -> str:
    """As on its card."""
    marker = "Failed" if step.get("failed") else _MARKER_TITLES.get(str(step.get("kind")))
    return str(step.get("role") or marker or step.get("id"))


def key_in_words(key: str) -> str:
    if key in _LABELS or not key[:1].islower():
        return _LABELS.get(key, key)
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\.", " ", key).capitalize()


def for_the_file(message: str) -> str:
    return message.replace("\0", "")


def for_the_canvas(message: str, titles: Mapping[str, str]) -> str:
    def key(found: re.Match[str]) -> str:
        return f"“{key_in_words(found[1])}{f': {found[2]}' if found[2] else ''}”"

    def step(found: re.Match[str]) -> str:
        name = found[1] or found[2] or ""
        return titles.get(name, name)

    message = message.replace("add `when`", "add a condition").replace("Remove `when`", "Remove the condition")
    return for_the_file(_MENTION.sub(step, _KEY.sub(key, message)))
