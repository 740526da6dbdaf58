"""Finding the comments in YAML."""

import re
from collections import Counter

from ruamel.yaml import YAML, tokens

_COMMENT = re.compile(r"(?<!\S)#.*")


def comments_in(lines: list[str]) -> list[str]:
    """Takes whole entries of a block, which may be indented. A `#` within a text starts no comment."""
    text = "\n".join([*lines, ""])
    if "#" not in text:
        return []
    between, start = [], 0
    for token in YAML(typ="safe", pure=True).scan(text):
        if isinstance(token, tokens.ScalarToken):
            # The line that opens a block of text may end in a comment.
            begin = text.index("\n", token.start_mark.index) if token.style in {"|", ">"} else token.start_mark.index
            between.append(text[start:begin])
            start = token.end_mark.index
    return [found.rstrip() for part in (*between, text[start:]) for found in _COMMENT.findall(part)]


def lost_comments(old: list[str], new: list[str]) -> list[str]:
    return list((Counter(comments_in(old)) - Counter(comments_in(new))).elements())
