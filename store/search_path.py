"""Keeps a program that runs unconfined from being found in a place that a step can write."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path


def leads_into(places: Sequence[Path], path: str) -> bool:
    """Each folder on the way is resolved apart, since a step can turn a link that lies in one of `places`."""
    real = [f"{os.path.realpath(each)}/" for each in (Path(path), *Path(path).parents)]
    return any(each.startswith(f"{place}/") for each in real for place in places)


def entries_outside(places: Sequence[Path], entries: Iterable[str]) -> Iterator[str]:
    """Of a list such as PATH. A relative entry is in whichever checkout is at hand."""
    return (entry for entry in entries if entry.startswith("/") and not leads_into(places, entry))
