"""Global teams on several machines. For each file the later change wins, and what it replaces is kept."""

import time
from contextlib import suppress
from typing import Annotated

from pydantic import Field, TypeAdapter

from teamrun.domain.model import Model
from teamrun.store import edits
from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from teamrun.store.team_folders import SUFFIXES
from teamrun.store.text import MAX_FILE_BYTES


class Version(Model):
    at: int
    """Nanoseconds. Always past the version that it follows, whatever the clocks say."""
    text: str | None
    """None once it is deleted."""

    @property
    def rank(self) -> tuple[int, str]:
        return self.at, self.text or ""


Ledger = dict[Annotated[str, Field(max_length=200, pattern=r"^[^./\x00][^/\x00]*\.(?i:ya?ml|json)$")], Version]
LEDGER = TypeAdapter(Ledger)


class TeamSync:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._file = home.private / "team-versions.json"

    def merge(self, theirs: Ledger) -> Ledger:
        """Takes in the changes made here and then theirs, and returns the outcome."""
        with edits.changing(self._home):
            known = LEDGER.validate_json(self._file.read_bytes()) if self._file.exists() else {}
            ours = known | self._changes(known)
            for name, version in theirs.items():
                if name not in ours or version.rank > ours[name].rank:
                    self._put(name, version.text)
                    ours[name] = version
            ours = dict(sorted(ours.items()))
            if ours != known:
                write_atomically(self._file, LEDGER.dump_json(ours))
            return ours

    def _changes(self, known: Ledger) -> Ledger:
        paths = {path.name: path for path in self._home.teams.glob("[!.]*") if path.suffix.lower() in SUFFIXES}
        found = {name: Version(at=time.time_ns(), text=None) for name in known.keys() - paths.keys()}
        for name, path in paths.items():
            with suppress(OSError, ValueError):  # what cannot be read stays here, where the list of teams names it
                if (facts := path.stat()).st_size <= MAX_FILE_BYTES:
                    version = Version(at=facts.st_mtime_ns, text=path.read_bytes().decode())
                    found |= LEDGER.validate_python({name: version})
        return {
            name: Version(at=max(version.at, known[name].at + 1), text=version.text) if name in known else version
            for name, version in found.items()
            if name not in known or known[name].text != version.text
        }

    def _put(self, name: str, text: str | None) -> None:
        path, content = self._home.teams / name, None if text is None else text.encode()
        if path.is_file() and (replaced := path.read_bytes()) != content:
            kept = f"{path.stem}.{edits.revision_of(replaced)}{path.suffix}"
            write_atomically(self._home.root / "replaced-teams" / kept, replaced)
        if content is None:
            path.unlink(missing_ok=True)
        else:
            edits.replace(path, content)
