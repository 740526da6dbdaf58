"""Which bytes a reversal writes, where git converts a file on its way into a tree, as it does line endings."""

from collections.abc import Container, Iterable

from teamrun.activities.git import objects
from teamrun.activities.git.details import Details, read_details
from teamrun.activities.git.replay import File
from teamrun.activities.git.repository import Repository


class ExactBytes:
    """Begins with the `raw` and `dirty` of the workspace as it is, and ends with those of the reversal's goal."""

    def __init__(self, repository: Repository, now: Details) -> None:
        self.raw, self.dirty = dict(now.raw), set(now.dirty)
        self._repository = repository
        self._sources: dict[str | None, ExactBytes] = {}

    def take_back_conversions(self, spans: Iterable[tuple[Details, Details]], changed: Container[str]) -> None:
        """Of the files that differ in nothing else. `spans` go from last to first."""
        for before, after in spans:
            source = ExactBytes(self._repository, before)
            for path, _ in before.raw.items() ^ after.raw.items():
                if path not in changed and self.raw.get(path) == after.raw.get(path):
                    self._copy(path, source)

    def choose(self, path: str, file: File) -> bool:
        """False for a merged file that is converted in more than its line endings."""
        raw = self.raw.pop(path, None)
        if taken := file.exact_in:
            if taken.details not in self._sources:
                self._sources[taken.details] = ExactBytes(self._repository, read_details(self._repository, taken))
            self._copy(path, self._sources[taken.details])
        elif raw and objects.is_blob(file.wanted):
            self.raw[path] = objects.store_bytes(self._repository, self._with_crlf(file.wanted))
            return self._repository.run("cat-file", "blob", raw) == self._with_crlf(file.first)
        return True

    def _copy(self, path: str, source: "ExactBytes") -> None:
        self.raw.pop(path, None)
        self.dirty.discard(path)
        self.raw |= {path: source.raw[path]} if path in source.raw else {}
        self.dirty |= {path} & source.dirty

    def _with_crlf(self, entry: objects.Entry) -> bytes:
        return self._repository.run("cat-file", "blob", objects.id_of(entry)).replace(b"\n", b"\r\n")
