"""The name that a person probably meant."""

from collections.abc import Iterable
from difflib import get_close_matches

from teamrun.domain.flags import skeleton

_LISTED = 20


def nearest(word: str, known: Iterable[str], count: int = 1) -> list[str]:
    by_skeleton = {skeleton(name): name for name in known}
    return [by_skeleton[match] for match in get_close_matches(skeleton(word[:200]), by_skeleton, n=count)]


def suggest(word: str, known: Iterable[str], count: int = 1) -> str:
    """A sentence with the nearest names or, where none is near, the choices."""
    names = list(known)
    if close := nearest(word, names, count):
        return f"Did you mean {' or '.join(f'{name!r}' for name in close)}?"
    if not names:
        return "There are none."
    return f"Choose from {', '.join(names[:_LISTED])}{' and others' if names[_LISTED:] else ''}."
