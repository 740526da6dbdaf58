"""Whether a person has a half-typed line in a console, judged from their keys. In doubt, they have."""

import re

_PASTE = "\x1b[200~"
_KEY = re.compile(
    # A long paste comes in pieces. Should its end be lost, Ctrl-C ends it.
    r"\x1b\[200~(?P<paste>.*?)(?:\x1b\[201~|(?=\x03)|(?P<unended>\x1b\[201|\x1b\[20|\x1b\[2|\x1b\[|\x1b|)\Z)"
    r"|(?P<begun>\x1b\[\d{0,3}\Z)"
    r"|(?P<recall>\x1b[\[O]A|[\x10\x12\x19])"
    r"|(?P<newline>\x1b\r|\\\r|\n)"
    r"|(?P<noise>\x1b\[(?:[IO]|<[\d;]*[mM]|M...)|\x1b[\]P][^\x07\x1b]*(?:\x07|\x1b\\))"
    r"|\x1b(?:\[[0-?]*[ -/]*[@-~]|O.)?"
    r"|(?P<key>.)",
    re.DOTALL,
)
_UNKNOWN = b"?" * 200


def is_typing(keys: str) -> bool:
    """False for what a terminal sends by itself: focus, mouse and query reports."""
    return any(not key["noise"] for key in _KEY.finditer(keys))


class Draft:
    def __init__(self) -> None:
        self._text = bytearray()
        """The line so far, with a byte for each character."""
        self._held = ""

    def __bool__(self) -> bool:
        return bool(self._text)

    def feed(self, keys: str) -> bool:
        """Follow the keys; true if they submitted a line."""
        submitted, text = False, self._text
        keys, self._held = self._held + keys, ""
        for found in _KEY.finditer(keys):
            key = found["key"]
            self._held = (found["begun"] or "") if found["unended"] is None else _PASTE + found["unended"]
            if found["recall"]:
                text += _UNKNOWN
            elif found["newline"] or (key == "\r" and text.endswith(b"\\")):
                text += b"\n"
            elif key in {"\r", "\x03"}:
                submitted |= key == "\r" and bool(text)
                text.clear()
            elif key in {"\x7f", "\x08"}:
                del text[-1:]
            elif key == "\x15":
                del text[max(text.rfind(b"\n"), 0) :]
            else:
                text += (found["paste"] or (key if key and key.isprintable() else "")).encode("ascii", "replace")
        return submitted
