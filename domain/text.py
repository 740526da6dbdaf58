"""Text from people and agents, made safe to show."""

import re

_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z])"
CONTROL_CHARACTER = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"
_UNPRINTABLE = re.compile(f"{_ESCAPE_SEQUENCE}|{CONTROL_CHARACTER}")
_CLOSING_WORD = re.compile(
    r"\b(?:clo|fi|resol)(?=(?:se[sd]?|x(?:e[sd])?|ve[sd]?):? \S{0,200}(?:#|/issues/|GH-)\d)", re.IGNORECASE
)


def printable(text: str) -> str:
    """The text without escape sequences and control characters. Lines and tabs stay."""
    return _UNPRINTABLE.sub("", re.sub(r"\r+\n?", "\n", text))


def one_line(text: str) -> str:
    """Printable, with single spaces for all its white space."""
    return " ".join(printable(text).split())


def as_markdown(text: str) -> str:
    """A line of text that stays text: no markup, and on GitHub it mentions no person and closes no issue."""
    plain = re.sub(r"[\\`*_\[\]<>|~&]", r"\\\g<0>", one_line(text))
    return re.sub(r"(?<!\w)@(?=\w)", "@&#8203;", _CLOSING_WORD.sub(r"\g<0>&#8203;", plain))


def last_of(names: list[str], count: int) -> list[str]:
    """An ellipsis stands for the earlier ones."""
    return names if len(names) <= count else ["…", *names[-count:]]


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def fenced(text: str, language: str = "") -> str:
    """The text as a block of Markdown that nothing in it can end."""
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
