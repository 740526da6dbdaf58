"""The commands in a project's CI files."""

import re
from collections.abc import Iterator

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from teamrun.service.setup.folders import Folder

MAX_FILES = 30
MAX_COMMAND = 300
_FILES = (
    *(".github/workflows/*.yml", ".github/workflows/*.yaml", ".gitlab-ci.yml", ".circleci/config.yml"),
    *(".travis.yml", "azure-pipelines.yml", "bitbucket-pipelines.yml"),
)
_KEYS = {"run", "script", "command", "install", "before_script"}
_HARMLESS = (
    r"-[vqxs]+|-r[a-zA-Z]+|--(?:verbose|quiet|locked|frozen|workspace|all|all-features|no-fail-fast|doctest-modules)"
    r"|-race|-(?:count|shuffle|timeout)[= ]\w+|-W ?error|\./\.\.\.|tests?/?"
)
"""Arguments that leave no test out. Any other may pick some tests, hide a failure, need CI's variables, or publish."""


def _scripts(text: str) -> list[str]:
    """From the parser's events, so that no tag is built and no alias expanded."""
    found: list[str] = []
    keys: list[str | None] = []  # for each open collection, the key whose value is being read
    is_mapping: list[bool] = []
    try:
        for event in YAML(typ="safe", pure=True).parse(text):
            if isinstance(event, events.CollectionStartEvent):
                is_mapping.append(isinstance(event, events.MappingStartEvent))
                keys.append(None if is_mapping[-1] or not keys else keys[-1])
                continue
            if isinstance(event, events.CollectionEndEvent):
                del keys[-1], is_mapping[-1]
            if not keys:
                continue
            value = event.value if isinstance(event, events.ScalarEvent) else ""
            if is_mapping[-1] and keys[-1] is None:
                keys[-1] = value
                continue
            found += [value] if keys[-1] in _KEYS else []
            keys[-1] = None if is_mapping[-1] else keys[-1]
    except (YAMLError, AssertionError) as error:
        raise ValueError from error
    return found


def _lines(folder: Folder, file: str) -> Iterator[str]:
    scripts = folder.parsed(file, _scripts)
    for script in scripts if isinstance(scripts, list) else ():
        for line in script.replace("\\\n", " ").splitlines():
            yield " ".join(line.partition(" #")[0].split())


def read_commands(folder: Folder) -> dict[str, str]:
    """Each line of their scripts, with the first file that has it."""
    commands: dict[str, str] = {}
    for file in folder.matching(*_FILES)[:MAX_FILES]:
        for line in _lines(folder, file):
            if 0 < len(line) <= MAX_COMMAND and line.isprintable():
                commands.setdefault(line, file)
    return commands


def sole_command(folder: Folder, pattern: str) -> tuple[str, str] | None:
    """The command that begins so, with its file. Where CI has several, each may run only a part of the tests."""
    found = [(line, file) for line, file in folder.ci.items() if re.match(rf"(?:{pattern})(?: |$)", line)]
    is_whole = len(found) == 1 and re.fullmatch(rf"(?:{pattern})(?: (?:{_HARMLESS}))*", found[0][0])
    return found[0] if is_whole else None
