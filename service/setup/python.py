"""How a Python project is installed and tested."""

import configparser
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress

from teamrun.service.setup.ci_files import sole_command
from teamrun.service.setup.folders import Folder, Way, table

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "tox.ini", "pytest.ini")
_TEST_FILE = re.compile(r"(?:^|/)(?:tests?[^/]*|[^/]*_tests?|conftest)\.py$|(?:^|/)tests?/.*\.py$")
_FOR_TESTS = ("test", "tests", "testing")
_FOR_DEVELOPMENT = ("dev", "develop", "development")
_REQUIREMENTS = re.compile(r"(?:(\w+)[-_/])?requirements(?:[-_./](\w+))?\.txt")
_PACKAGE = re.compile(r"[A-Za-z][\w.-]*(?:\[[\w,-]+\])?(?:[<>=!~]=?[\w.*,<>=!~]+)?")
_NO_PACKAGES = {"pip", "setuptools", "wheel", "tox", "nox", "uv", "poetry", "codecov", "coveralls"}


def _ini(folder: Folder, name: str) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):  # what came before the fault still counts
        parser.read_string(folder.text(name))
    return parser


def _for_tests(names: Iterable[str]) -> list[str]:
    """Development brings linters and more, so it is taken only where nothing is named for the tests."""
    names = list(names)
    return [name for name in names if name in _FOR_TESTS] or [name for name in names if name in _FOR_DEVELOPMENT]


def _extras(folder: Folder, pyproject: object) -> list[str]:
    names = [*table(pyproject, "project", "optional-dependencies"), *table(pyproject, "tool", "poetry", "extras")]
    if (config := _ini(folder, "setup.cfg")).has_section("options.extras_require"):
        names += config.options("options.extras_require")
    if "extras_require" in (script := folder.text("setup.py")):
        names += re.findall(r"""\b(\w{3,11})["']?\s?[:=]""", script)
    of_tox = re.findall(r"[\w-]+", _ini(folder, "tox.ini").get("testenv", "extras", fallback=""))
    return list(dict.fromkeys([*_for_tests(names), *(name for name in of_tox if name in names)]))


def _requirement_files(folder: Folder) -> list[str]:
    by_purpose = {
        next((word for word in reversed(found.groups()) if word), "base"): file
        for file in folder.files
        if (found := _REQUIREMENTS.fullmatch(file))
    }
    return [by_purpose[purpose] for purpose in ("base", *_for_tests(by_purpose)) if purpose in by_purpose]


def _loose_packages(folder: Folder, pyproject: object) -> list[str]:
    """Those for the tests that only tox, Hatch, Poetry or CI is told of."""
    named: list[object] = [*_ini(folder, "tox.ini").get("testenv", "deps", fallback="").replace(" ", "").split()]
    environments, groups = table(pyproject, "tool", "hatch", "envs"), table(pyproject, "tool", "poetry", "group")
    for name in _for_tests(environments) or ["hatch-test", "default"]:
        named += listed if isinstance(listed := table(environments, name).get("dependencies"), list) else []
    named += [package for name in _for_tests(groups) for package in table(groups, name, "dependencies")]
    named += table(pyproject, "tool", "poetry", "dev-dependencies")
    for line in folder.ci:
        if found := re.search(r"pip3? install (.*pytest.*)", line):
            named += (word.strip("\"'") for word in re.sub(r"(?:-[rce]|--group) \S+", "", found[1]).split())
    packages = (name for name in named if isinstance(name, str) and _PACKAGE.fullmatch(name))
    return [name for name in dict.fromkeys(packages) if name not in _NO_PACKAGES]


def _runners(folder: Folder) -> Iterator[tuple[str, str | None]]:
    """Commands for an environment that has pytest, each with its CI file. pytest also runs unittest's tests."""
    if in_ci := sole_command(folder, r"(?:python3? -m )?pytest|python3? manage\.py test"):
        yield in_ci
    manifests = "".join(map(folder.text, MANIFESTS))
    if folder.first("manage.py") and not re.search("pytest-django|DJANGO_SETTINGS_MODULE", manifests):
        yield "python3 manage.py test", None
    unusual = folder.first("test.py", "tests.py") if not folder.matching("*test_*.py", "*_test.py") else None
    yield " ".join(filter(None, ["python3 -m pytest", unusual])), None


def _with_a_manager(folder: Folder, pyproject: object) -> tuple[str, str, str] | None:
    """The lock file or manifest, the set-up, and what goes before a command."""
    extras, groups = _extras(folder, pyproject), _for_tests(table(pyproject, "dependency-groups"))
    chosen = "".join([*(f" --extra {name}" for name in extras), *(f" --group {name}" for name in groups)])
    if folder.first("uv.lock") and folder.has_program("uv"):
        has_pytest = 'name = "pytest"' in folder.text("uv.lock") or "pytest" in folder.text("pyproject.toml")
        return (
            "uv.lock",
            f"uv sync --frozen{chosen}",
            f"uv run --frozen{chosen}{'' if has_pytest else ' --with pytest'}",
        )
    if (folder.first("poetry.lock") or table(pyproject, "tool", "poetry")) and folder.has_program("poetry"):
        return "pyproject.toml", "poetry install --all-extras", "poetry run"
    if folder.first("pdm.lock") and folder.has_program("pdm"):
        return "pdm.lock", "pdm sync --group :all", "pdm run"
    if folder.first("Pipfile"):
        folder.require("pipenv", "Pipfile")
        return "Pipfile", "pipenv install --dev", "pipenv run"
    return None


def _pip_arguments(folder: Folder, pyproject: object) -> list[str]:
    arguments = []
    is_package = table(pyproject, "project") or table(pyproject, "build-system") or folder.first("setup.py")
    if is_package and table(pyproject, "tool", "poetry").get("package-mode") is not False:
        extras = _extras(folder, pyproject)
        arguments += ["-e", f".[{','.join(extras)}]" if extras else "."]
    arguments += [word for file in _requirement_files(folder) for word in ("-r", file)]
    arguments += [word for name in _for_tests(table(pyproject, "dependency-groups")) for word in ("--group", name)]
    return [*arguments, *dict.fromkeys([*_loose_packages(folder, pyproject), "pytest"])]


def _in_virtualenv(folder: Folder, arguments: list[str]) -> tuple[str, str]:
    """The set-up, and what goes before a command. In a checkout without that folder, the active Python is used."""
    name = next((each for each in (".venv", "venv", "env") if (folder.path / each / "pyvenv.cfg").is_file()), ".venv")
    steps = [f"python3 -m venv {name}", f"echo '*' > {name}/.gitignore"]
    steps += [f"{name}/bin/pip install --upgrade pip"] if "--group" in arguments else []  # new in pip 25.1
    return " && ".join([*steps, f"{name}/bin/pip install {shlex.join(arguments)}"]), f'PATH="$PWD/{name}/bin:$PATH"'


def ways(folder: Folder) -> list[Way]:
    if not (manifest := folder.first(*MANIFESTS, "manage.py")):
        return []
    if not any(map(_TEST_FILE.search, folder.files)):
        if folder.matching("*.py"):
            folder.note(manifest, "describes a Python project in which no tests were found.")
        return []
    pyproject = folder.parsed("pyproject.toml")
    environments = list(filter(None, [_with_a_manager(folder, pyproject)]))
    environments.append((manifest, *_in_virtualenv(folder, _pip_arguments(folder, pyproject))))
    found = [
        Way(f"{before} {command}", ci_file or source, setup)
        for source, setup, before in environments
        for command, ci_file in _runners(folder)
    ]
    of_tox = _ini(folder, "tox.ini").get("testenv", "commands", fallback=str(table(pyproject, "tool", "tox")))
    if re.search(r"pytest|py\.test|unittest|nose|stestr|trial|\.py test|runtests", of_tox):  # it may only lint
        setup, before = _in_virtualenv(folder, ["tox"])
        found.append(Way(f"{before} tox -e py", folder.first("tox.ini") or manifest, setup))
    return found
