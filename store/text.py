"""Reading the text files that people write."""

from pathlib import Path

from teamrun.domain.errors import BadInputError

MAX_FILE_BYTES = 1_000_000


class UnreadableError(BadInputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.reason = reason


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():  # a pipe or a device would never end
            raise UnreadableError(path, "It is not a regular file, or is a link to nothing. Put a file there.")
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UnreadableError(path, f"The file cannot be read: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise UnreadableError(path, f"The file is over the limit of {MAX_FILE_BYTES:,} bytes. Shorten it.")
    return content


def decode(path: Path, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UnreadableError(path, f"The file is not UTF-8 (see line {line}). Save it as UTF-8.") from None
