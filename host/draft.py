"""Whether a person has a half-typed line in a console, judged from their keys. In doubt, they have."""

import re

_KEY = re.compile(
    r"\x1b\[200~(?P<paste>.*?)(?:\x1b\[201~|\Z)"
    r"|(?P<recall>\x1b[\[O]A|[\x10\x12\x19])"
    r"|(?P<newline>\x1b\r|\\\r|\n)"
    r"|(?P<noise>\x1b\[(?:[IO]|<[\d;]*[mM]|M...)|\x1b[\]P][^\x07\x1b]*(?:\x07|\x1b\\))"
    r"|\x1b(?:\[[0-?]*[ -/]*[@-~]|O.)?"
    r"|(?P<key>.)",
    re.DOTALL,
)
_UNKNOWN = "?" * 200


def is_typing(keys: str) -> bool:
    """False for what a terminal sends by itself: focus, mouse and query reports."""
    return any(not key["noise"] for key in _KEY.finditer(keys))


class Draft:
    def __init__(self) -> None:
        self._text = ""

    def __bool__(self) -> bool:
        return bool(self._text)

    def feed(self, keys: str) -> bool:
        """Follow the keys; true if they submitted a line."""
        submitted = False
        for found in _KEY.finditer(keys):
            key = found["key"]
            if found["recall"]:
                self._text += _UNKNOWN
            elif found["newline"] or (key == "\r" and self._text.endswith("\\")):
                self._text += "\n"
            elif key in {"\r", "\x03"}:
                submitted |= key == "\r" and bool(self._text)
                self._text = ""
            elif key in {"\x7f", "\x08"}:
                self._text = self._text[:-1]
            elif key == "\x15":
                self._text = self._text.rpartition("\n")[0]
            else:
                self._text += found["paste"] or (key if key and key.isprintable() else "")
        return submitted
