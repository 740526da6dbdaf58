"""What a run in CI leaves behind: files, and the job's summary."""

import os
from pathlib import Path

from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.text import fenced, printable
from teamrun.store.files import write_atomically

REPORT, PATCH, RUN = "report.md", "changes.patch", "run.json"
SUMMARY_BYTES = 450_000
"""For the report, and again for the patch. GitHub drops a step's whole summary if it is over 1 MiB."""


class Results:
    def __init__(self, folder: Path) -> None:
        """An earlier run's files go now, so that none is taken for this run's."""
        self.folder = folder.resolve()
        try:
            if not self.folder.exists():
                write_atomically(self.folder / ".gitignore", "*\n", 0o644)
            for name in (REPORT, PATCH, RUN):
                self.write(name, "")
                (self.folder / name).unlink()
            for log in (*self.folder.glob("check-*.log"), *self.folder.glob("teamrun-*.log")):
                log.unlink()
        except OSError as error:
            raise BadInputError(
                f"Nothing can be written to {folder}: {error.strerror}. Name another --output."
            ) from None

    def write(self, name: str, content: str | bytes) -> None:
        if self.folder.resolve() != self.folder:  # it may lie in the workspace
            raise TeamrunError(f"{self.folder} was replaced by a link during the run, so nothing is written there.")
        write_atomically(self.folder / name, content, 0o644)


def _beginning(content: bytes, name: str) -> tuple[str, str]:
    """As much as the summary takes, and a note if that is not all."""
    text = printable(content[:SUMMARY_BYTES].decode(errors="ignore"))
    return text, f"\n\nThis is only the beginning. The whole is in `{name}`." * (len(content) > SUMMARY_BYTES)


def add_to_summary(report: str, patch: bytes = b"") -> None:
    if not (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    parts = ["".join(_beginning(report.encode(errors="replace"), REPORT)).rstrip()]
    if patch:
        text, note = _beginning(patch, PATCH)
        parts.append(f"<details><summary>Patch</summary>\n\n{fenced(text, 'diff')}{note}\n\n</details>")
    with Path(summary).open("a", encoding="utf-8") as file:
        file.write("\n\n".join(parts) + "\n")
