"""Toolchains that fetch their dependencies as they test, and so need no set-up."""

import os
import re
from collections.abc import Iterable

from teamrun.service.setup.ci_files import sole_command
from teamrun.service.setup.folders import Folder, Way, can_fail, table

_OTHER_LANGUAGES = {
    r"dotnet test|swift test|deno test|zig build test|sbt test|(?:stack|cabal|dart|flutter) test": "",
    r"mix test": "mix deps.get",
    r"composer test": "composer install",
    r"bundle exec (?:rspec|rake(?: spec)?)": "bundle install",
}
"""The test commands that are known only from CI, each with its set-up."""
_TEST_SCRIPTS = r"just test|task test|(?:(?:ba)?sh |\./)(?:[\w.-]+/)*(?:(?:run[-_]?)?tests?|tests?/run)(?:\.sh)?"
_RULE = re.compile(r"^([\w .-]+)::?(?!:?=)(.*)((?:\n+[\t#].*|\n+(?:if|else|endif).*)*)", re.MULTILINE)


def _ways(folder: Folder, manifest: str, in_ci: str, *usual: str) -> list[Way]:
    found = sole_command(folder, in_ci)
    return [*([Way(*found)] if found else []), *(Way(check, manifest) for check in usual)]


def _note_if_untested(folder: Folder, manifest: str, tests: Iterable[str]) -> None:
    """These toolchains pass where there is nothing to test."""
    if not any(tests):
        folder.note(
            manifest, "describes a project in which no tests were found, so its check only shows that it builds."
        )


def go(folder: Folder) -> list[Way]:
    if not (manifest := folder.first("go.work", "go.mod")):
        return []
    folder.require("go", manifest)
    _note_if_untested(folder, manifest, folder.matching("*_test.go"))
    if manifest == "go.work":
        return [Way("go test $(go list -m -f '{{.Dir}}/...')", manifest)]
    if others := folder.matching("*/go.mod"):
        folder.note(others[0], "is a module of its own, whose tests the check does not run.")
    return _ways(folder, manifest, r"go test(?=.* \./\.\.\.)", "go test ./...")


def rust(folder: Folder) -> list[Way]:
    if not folder.first("Cargo.toml"):
        return []
    folder.require("cargo", "Cargo.toml")
    tests = (file for file in folder.matching("*.rs") if re.search(r"test\b.*\]|```", folder.text(file)))
    _note_if_untested(folder, "Cargo.toml", tests)
    is_workspace = "workspace" in table(folder.parsed("Cargo.toml"))
    if not is_workspace and (others := folder.matching("*/Cargo.toml")):
        folder.note(others[0], "is a crate of its own, whose tests the check does not run.")
    in_ci = r"cargo test(?=.* --(?:workspace|all)(?: |$))" if is_workspace else "cargo test"
    return _ways(folder, "Cargo.toml", in_ci, "cargo test --workspace" if is_workspace else "cargo test")


def _with_wrapper(folder: Folder, manifest: str, wrapper: str, program: str, arguments: str) -> list[Way]:
    _note_if_untested(folder, manifest, folder.matching("*src/*[tT]est*/*", "test/*"))
    programs = [program] if folder.has_program(program) else []
    if folder.first(wrapper):
        programs.insert(0, f"./{wrapper}" if os.access(folder.path / wrapper, os.X_OK) else f"sh {wrapper}")
    else:
        folder.require(program, manifest)
    return [Way(f"{each} {arguments}", manifest) for each in programs or [program]]


def jvm(folder: Folder) -> list[Way]:
    """CI's own commands are left aside: they install, sign and deploy."""
    if folder.first("pom.xml"):
        return _with_wrapper(folder, "pom.xml", "mvnw", "mvn", "--batch-mode test")
    if manifest := folder.first("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
        return _with_wrapper(folder, manifest, "gradlew", "gradle", "--no-daemon --console=plain test")
    return []


def _make_command(folder: Folder, makefile: str, target: str) -> str | None:
    rules = _RULE.findall(folder.text(makefile).replace("\\\n", " "))
    if not (own := [(needs, recipe) for names, needs, recipe in rules if target in names.split()]):
        return None
    needs, recipe = ("".join(parts) for parts in zip(*own, strict=True))
    lines = [line.strip().lstrip("@+") for line in recipe.splitlines() if line.startswith("\t")]
    runs = [line for line in lines if can_fail(line) and not line.startswith(("-", "#"))]
    only_compiles = re.search(rf"\b{target}\.(?:o|c|cc|cpp)\b", needs) and "./" not in recipe
    if only_compiles or not (runs or needs.partition("#")[0].strip()):
        folder.note(makefile, f"has a target `{target}` that no failing test would fail.")
        return None
    is_phony = any(".PHONY" in names and target in listed.split() for names, listed, _ in rules)
    # Beside a folder of the target's name, make finds nothing to do, and passes.
    return f"make {target}" if is_phony or not (folder.path / target).exists() else f"make -B {target}"


def make(folder: Folder, *, is_alone: bool) -> list[Way]:
    """Beside a language's own tests, `check` mostly means its linters."""
    if not (makefile := folder.first("GNUmakefile", "makefile", "Makefile")):
        return []
    commands = (_make_command(folder, makefile, target) for target in ("test", "tests", *["check"] * is_alone))
    return [Way(command, makefile)] if (command := next(filter(None, commands), None)) else []


def is_script(command: str) -> bool:
    """A target or a script of the project's, which may run any of its tests, or none."""
    return bool(re.match(rf"make |(?:{_TEST_SCRIPTS})(?: |$)", command))


def other_languages(folder: Folder) -> list[Way]:
    return [Way(*found, setup) for test, setup in _OTHER_LANGUAGES.items() if (found := sole_command(folder, test))]


def script_of_ci(folder: Folder) -> list[Way]:
    return [Way(*found)] if (found := sole_command(folder, _TEST_SCRIPTS)) else []
