"""From a project's files to the commands that are worth trying, best first. It runs none of them."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from teamrun.activities.git.repository import explained, locate
from teamrun.activities.git.text import split_records
from teamrun.domain.checks import project_check
from teamrun.domain.model import Model
from teamrun.service.setup import ci_files, node, python, toolchains
from teamrun.service.setup.folders import Folder, Way
from teamrun.store.home import Home
from teamrun.store.settings import load_settings

MAX_CANDIDATES = 5
MAX_COMMAND = 10_000
NOTHING_FOUND = (
    "No test command was found in the files of Python, Node, Go, Rust, Maven, Gradle, Make or CI. "
    "Give the command that runs this project's tests."
)
_TOOLCHAINS: tuple[Callable[[Folder], list[Way]], ...] = (
    *(python.ways, node.ways),
    *(toolchains.go, toolchains.rust, toolchains.jvm),
)
_MANIFESTS = {*python.MANIFESTS, "package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts"}
_NOT_THE_PRODUCT = {
    *("doc", "docs", "website", "site", "example", "examples", "sample", "samples", "demo", "vendor", "third_party"),
    *("test", "tests", "testdata", "fixtures", "e2e", "bench", "benches", "benchmark", "benchmarks", "fuzz"),
    *("tools", "scripts", "templates", "node_modules"),
}
_GROUPS = {"apps", "packages", "services", "libs"}


class Commands(Model):
    check: str = Field(pattern=r"\S", max_length=MAX_COMMAND)
    """Runs the project's tests."""
    setup: str = Field(default="", max_length=MAX_COMMAND)
    """Installs its dependencies in a new worktree."""


class Candidate(Commands):
    sources: list[str] = []
    """The files that it was read from."""


class Proposal(Model):
    has_check: bool
    """The settings name a check already, which every candidate then keeps."""
    candidates: list[Candidate]
    """Best first."""
    notes: list[str]
    """What could not be worked out."""


def _subfolders(top: Folder) -> list[str]:
    """Those that hold a part of the product, such as `backend` or `apps/web`."""
    places = (file.split("/")[:-1] for file in top.files if file.rpartition("/")[2] in _MANIFESTS)
    near = (place for place in places if len(place) == 1 or (place[1:] and not place[2:] and place[0] in _GROUPS))
    return sorted({"/".join(place) for place in near if place[-1] not in _NOT_THE_PRODUCT and place[0][0] != "."})


def _within(name: str, way: Way) -> Way:
    place = shlex.quote(f"./{name}" if name.startswith("-") else name)
    check, setup = (command and f"(cd {place} && {command})" for command in (way.check, way.setup))
    return Way(check, f"{name}/{way.source}", setup)


def _parts(top: Folder) -> list[list[Way]]:
    """The ways for each part that has tests. A toolchain at the top covers its subfolders, but Node's need not."""
    parts, subfolders = [], {name: top.below(name) for name in _subfolders(top)}
    for ways_in in _TOOLCHAINS:
        parts.append(found := ways_in(top))
        if not found or (ways_in is node.ways and not node.has_workspaces(top)):
            parts += [[_within(name, way) for way in ways_in(folder)] for name, folder in subfolders.items()]
    return [*filter(None, parts), *([way] for way in toolchains.other_languages(top))]


def _together(ways: Sequence[Way]) -> Way:
    checks, setups = [way.check for way in ways], [way.setup for way in ways if way.setup]
    return Way(" && ".join(checks), "\n".join(way.source for way in ways), " && ".join(setups))


def _note_empty_submodules(top: Folder) -> None:
    for name in re.findall(r"^\s*path *= *(.+)", top.text(".gitmodules"), re.MULTILINE):
        if name in top.files and not (top.path / name / ".git").exists():
            top.note(name, "is a submodule that is not fetched. If tests need it, run `git submodule update --init`.")


def find_candidates(top: Folder) -> list[Candidate]:
    _note_empty_submodules(top)
    top.ci = ci_files.read_commands(top)
    parts = _parts(top)
    ranks = range(max(map(len, parts), default=0))
    ways = [_together([part[min(rank, len(part) - 1)] for part in parts]) for rank in ranks]
    for way in (*toolchains.make(top, is_alone=not ways), *toolchains.script_of_ci(top)):
        prepared = replace(way, setup=ways[0].setup if ways else "")
        is_the_projects_own = way.check.startswith("make ") and way.check in top.ci
        ways.insert(0 if is_the_projects_own else len(ways), prepared)
    distinct: dict[tuple[str, str], Candidate] = {}
    for way in ways:
        if max(len(way.check), len(way.setup)) <= MAX_COMMAND:
            sources = list(dict.fromkeys(way.source.split("\n")))
            distinct.setdefault((way.check, way.setup), Candidate(check=way.check, setup=way.setup, sources=sources))
    return list(distinct.values())[:MAX_CANDIDATES]


@explained
def _files(project: Path) -> list[str]:
    listed = locate(project).run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return [file for file in split_records(listed) if file.isprintable()]


def propose(home: Home, project: Path, env: Mapping[str, str]) -> Proposal:
    """What the settings name already stays."""
    settings, top = load_settings(home, project), Folder(project, _files(project), env)
    found = find_candidates(top)
    if check := project_check(settings.check):
        setups = [settings.setup] if settings.setup else dict.fromkeys(["", *(each.setup for each in found)])
        kept = [Candidate(check=check.command, setup=setup, sources=["your settings"]) for setup in setups]
        return Proposal(has_check=True, candidates=kept[:MAX_CANDIDATES], notes=[])
    if settings.setup:
        found = [each.model_copy(update={"setup": settings.setup}) for each in found]
    return Proposal(has_check=False, candidates=found, notes=top.notes if found else [*top.notes, NOTHING_FOUND])
