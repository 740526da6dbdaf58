"""Skills, saved prompts and saved agents: named files, the project's or the user's. The project's hide the user's."""

import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Literal

from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.domain.model import Model
from teamrun.domain.suggestions import suggest
from teamrun.domain.text import shorten
from teamrun.store import edits
from teamrun.store.home import Home
from teamrun.store.project import PROJECT_FOLDER
from teamrun.store.teams.parsing import ParseError, parse
from teamrun.store.text import UnreadableError, decode, read_bytes

Place = Literal["project", "global"]
MAX_ITEMS = 500
DESCRIPTION_SHOWN = 200
_NAME = re.compile(r"\w([\w .-]{0,62}\w)?")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)\n---\s*?(\n|\Z)", re.DOTALL)
_DESCRIPTION_LINE = re.compile(r"^description:(.*)", re.MULTILINE)


class Kind(StrEnum):
    SKILLS = "skills"
    PROMPTS = "prompts"
    AGENTS = "agents"

    @property
    def ending(self) -> str:
        """What follows an item's name in its path."""
        return {Kind.SKILLS: "/SKILL.md", Kind.PROMPTS: ".md", Kind.AGENTS: ".yaml"}[self]

    @property
    def noun(self) -> str:
        return {Kind.SKILLS: "skill", Kind.PROMPTS: "saved prompt", Kind.AGENTS: "saved agent"}[self]


class SavedItem(Model):
    id: str
    """The item's name."""
    scope: Place
    path: str
    revision: str
    description: str
    text: str
    hidden: bool
    """Whether the project has an item of the same name."""
    problem: str | None
    """Why the file cannot be used."""


class SavedItems:
    def __init__(self, home: Home, project: Path | None, kind: Kind) -> None:
        self._home = home
        self._kind = kind
        # In order of precedence.
        self._folders: dict[Place, Path] = {"project": project / PROJECT_FOLDER / kind} if project else {}
        self._folders["global"] = home.root / kind

    def paths(self, scope: Place | None = None) -> dict[str, Path]:
        """The items' files by name, without the hidden ones."""
        ending = self._kind.ending
        folders = [folder for place, folder in reversed(self._folders.items()) if scope in {None, place}]
        files = ((folder, file) for folder in folders for file in folder.glob(f"[!.]*{ending}") if file.is_file())
        return dict(sorted({str(f.relative_to(folder)).removesuffix(ending): f for folder, f in files}.items()))

    def items(self) -> list[SavedItem]:
        return [self._read(name, scope, path) for scope in self._folders for name, path in self.paths(scope).items()]

    def locate(self, name: str, scope: Place | None = None) -> Path:
        paths = self.paths(scope)
        if name not in paths:
            places = " or ".join(f"{folder}/{name}{self._kind.ending}" for folder in self._folders.values())
            raise NotFoundError(
                f"There is no {self._kind.noun} {name!r}. {suggest(name, paths)} To add it, write {places}."
            )
        return paths[name]

    def find(self, name: str, scope: Place | None = None) -> SavedItem:
        path = self.locate(name, scope)
        return self._read(name, scope or ("project" if name in self.paths("project") else "global"), path)

    def save(self, name: str, scope: Place, base_revision: str | None, edit: Callable[[str], str]) -> SavedItem:
        """Write a new item (no base revision) or change the one read at that revision. `edit` is given its text."""
        noun = self._kind.noun
        with edits.changing(self._home):
            paths = self.paths(scope)
            path = paths.get(name) or self._new_path(name, scope, len(paths))
            content = read_bytes(path) if name in paths else None
            revision = None if content is None else edits.revision_of(content)
            edits.check_base(f"{noun} {name!r}", path, revision, base_revision)
            edits.replace(path, edits.encode(noun, edit(decode(path, content or b""))))
            return self._read(name, scope, path)

    def move(self, name: str, scope: Place, new_name: str, new_scope: Place, base_revision: str | None) -> None:
        """Renames the item that was read at that revision, or keeps it elsewhere. A skill's other files go along."""
        noun = self._kind.noun
        with edits.changing(self._home):
            path = self.locate(name, scope)
            edits.check_base(f"{noun} {name!r}", path, edits.revision_of(read_bytes(path)), base_revision)
            new_path = self._new_path(new_name, new_scope, len(self.paths(new_scope)) - (scope == new_scope))
            source, target = (path.parent, new_path.parent) if self._kind is Kind.SKILLS else (path, new_path)
            if target.exists() or target.is_symlink():
                raise TeamrunError(f"{target} is in the way. Choose another name.")
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink() and scope != new_scope:  # a relative link would lead nowhere from there
                target.symlink_to(source.resolve())
                source.unlink()
            else:
                shutil.move(source, target)

    def delete(self, name: str, scope: Place | None = None) -> SavedItem:
        """Deletes an item. The other files of a skill's folder stay, and so does whatever a link points to."""
        with edits.changing(self._home):
            item = self.find(name, scope)
            path = Path(item.path)
            if self._kind is Kind.SKILLS and path.parent.is_symlink():
                path.parent.unlink()
            else:
                path.unlink()
                with suppress(OSError):
                    path.parent.rmdir()
        return item

    def _new_path(self, name: str, scope: Place, count: int) -> Path:
        noun = self._kind.noun
        if scope not in self._folders:
            raise BadInputError(f"There is no project here for the {noun}. Change to one, or make it global.")
        if not _NAME.fullmatch(name):
            raise BadInputError(f"{name!r} cannot name a {noun}. Use up to 64 letters, digits, spaces, dots, - and _.")
        if count >= MAX_ITEMS:
            raise TeamrunError(f"There are already {MAX_ITEMS} {scope} {noun}s, which is the limit. Delete one first.")
        path = self._folders[scope] / f"{name}{self._kind.ending}"
        if path.exists():  # under another case, on a disk that ignores it
            edits.check_base(f"{noun} {name!r}", path, "", None)
        return path

    def _read(self, name: str, scope: Place, path: Path) -> SavedItem:
        content, text, problem = b"", "", None
        try:
            content = read_bytes(path)
            text = decode(path, content)
        except UnreadableError as error:
            problem = error.reason
        project = self._folders.get("project")
        return SavedItem(
            id=name,
            scope=scope,
            path=str(path),
            revision=edits.revision_of(content),
            description=_describe(text),
            text=text,
            hidden=bool(scope == "global" and project and (project / f"{name}{self._kind.ending}").is_file()),
            problem=problem,
        )


def _describe(text: str) -> str:
    """The `description` of the front matter, else the first line."""
    described, text = None, "\n".join(text.splitlines())
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        try:
            described = parse(front[1]).data.get("description")
        except ParseError:  # most often for a colon in text that has no quotes
            described = "".join(_DESCRIPTION_LINE.findall(front[1])[:1])
    return shorten(" ".join(str(described or text.lstrip("# \n").partition("\n")[0]).split()), DESCRIPTION_SHOWN)
