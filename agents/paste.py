"""Turns any text into keys that a CLI takes as one plain prompt."""

import re

from teamrun.domain.text import CONTROL_CHARACTER

PASTE_START = "\x1b[200~"
PASTE_END = "\x1b[201~"
ENTER = "\r"

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_CONTROLS = re.compile(CONTROL_CHARACTER)


def as_prompt(text: str) -> str:
    """The text with nothing left that a terminal or an input box would act on."""
    text = _COLOURS.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    text = _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text).strip()
    # A leading ! runs a shell command and a leading / a slash command. A trailing backslash swallows the Enter.
    opening = "" if text[:1].isalnum() else "Message:\n"
    closing = "" if text.endswith(".") else "\n(End of message)."
    return opening + text + closing


def paste_and_enter(text: str) -> str:
    return PASTE_START + text + PASTE_END + ENTER
