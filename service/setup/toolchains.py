"""Toolchains that fetch their dependencies as they test, and so need no set-up."""

import os
import re

from teamrun.service.setup.ci_files import sole_command
from teamrun.service.setup.folders import Folder, Way, table

_ONLY_IN_CI = (
    r"dotnet test|mix test|swift test|deno test|zig build test|sbt test|(?:stack|cabal|dart|flutter|composer) test"
    r"|bundle exec (?:rspec|rake)|just test|task test|(?:(?:ba)?sh |\./)[\w./-]*test[\w.-]*"
)


def _ways(folder: Folder, manifest: str, in_ci: str, *usual: str) -> list[Way]:
    found = sole_command(folder, in_ci)
    return [*([Way(*found)] if found else []), *(Way(check, manifest) for check in usual)]


def _has_tests(folder: Folder, manifest: str, *patterns: str) -> bool:
    """These toolchains pass where there is nothing to test."""
    if not (found := folder.matching(*patterns)):
        folder.note(
            manifest, "describes a project in which no tests were found, so its check only shows that it builds."
        )
    return bool(found)


def go(folder: Folder) -> list[Way]:
    if not (manifest := folder.first("go.work", "go.mod")):
        return []
    folder.require("go", manifest)
    _has_tests(folder, manifest, "*_test.go")
    if manifest == "go.work":
        return [Way("go test $(go list -m -f '{{.Dir}}/...')", manifest)]
    if others := folder.matching("*/go.mod"):
        folder.note(others[0], "is a module of its own, whose tests the check does not run.")
    return _ways(folder, manifest, r"go test(?: \S+)* \./\.\.\.", "go test ./...")


def rust(folder: Folder) -> list[Way]:
    if not folder.first("Cargo.toml"):
        return []
    folder.require("cargo", "Cargo.toml")
    is_workspace = "workspace" in table(folder.parsed("Cargo.toml"))
    in_ci = r"cargo test(?: \S+)* --(?:workspace|all)" if is_workspace else "cargo test"
    return _ways(folder, "Cargo.toml", in_ci, "cargo test --workspace" if is_workspace else "cargo test")


def _with_wrapper(folder: Folder, manifest: str, wrapper: str, program: str, arguments: str) -> list[Way]:
    _has_tests(folder, manifest, "*src/*[tT]est*/*", "test/*")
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


def make(folder: Folder) -> list[Way]:
    if not (makefile := folder.first("GNUmakefile", "makefile", "Makefile")):
        return []
    rules = re.findall(r"^([\w -]+)::?(?!:?=)", folder.text(makefile), re.MULTILINE)
    targets = {target for rule in rules for target in rule.split()}
    return [Way(f"make {target}", makefile) for target in ("test", "tests", "check") if target in targets][:1]


def only_in_ci(folder: Folder) -> list[Way]:
    found = sole_command(folder, _ONLY_IN_CI)
    installs = r"bundle install|mix deps\.get|composer install|(?:dart|flutter) pub get"
    return [Way(*found, setup=(sole_command(folder, installs) or [""])[0])] if found else []
