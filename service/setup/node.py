"""How a Node project is installed and tested."""

import re

from teamrun.service.setup.ci_files import sole_command
from teamrun.service.setup.folders import Folder, Way, can_fail, table

_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_INSTALLS = {
    "npm": ("npm ci", "npm install --no-package-lock"),
    "pnpm": ("pnpm install --frozen-lockfile", "pnpm install --no-lockfile"),
    "yarn": ("yarn install --frozen-lockfile", "yarn install --no-lockfile"),
    "bun": ("bun install --frozen-lockfile", "bun install --no-save"),
}
"""With a lock file, and without. Neither writes one, which would count as a run's work."""
_OF_WORKSPACES = {"npm": "npm test --workspaces --if-present", "pnpm": "pnpm --recursive test"}
_SCRIPTS = ("test", "test:ci", "test:unit", "tests", "unit")
_BUILDS = re.compile(r"build|compile|bundle|tsc|tsup|babel|rollup|webpack")
_MAY_WATCH = re.compile(r"vitest(?! run)|(?:react-scripts|craco|react-app-rewired) test")
_WATCHES = re.compile(r"--watch(?:All)?(?:\s|$)")


def _is_test(script: object) -> bool:
    return isinstance(script, str) and can_fail(script) and not _WATCHES.search(script)


def _manager(folder: Folder, package: object) -> str:
    named = str(table(package).get("packageManager", "")).partition("@")[0]
    locked = [manager for lock, manager in _LOCKS.items() if folder.first(lock)]
    return named if named in _INSTALLS else next(filter(folder.has_program, locked), next(iter(locked), "npm"))


def _install(folder: Folder, manager: str) -> str:
    if manager == "yarn" and folder.first(".yarnrc.yml"):  # Yarn 2 and later
        return "yarn install --immutable"
    is_locked = folder.first(*(lock for lock, owner in _LOCKS.items() if owner == manager))
    return _INSTALLS[manager][0 if is_locked else 1]


def has_workspaces(folder: Folder) -> bool:
    return bool(table(folder.parsed("package.json")).get("workspaces") or folder.first("pnpm-workspace.yaml"))


def _built_by_installing(scripts: dict[str, object]) -> str | None:
    """The script that builds again what the set-up has built. Without it, tests would measure that old build."""
    if any(_BUILDS.search(str(scripts.get(name, ""))) for name in ("pretest", "test")):
        return None
    hooks = (name for name in ("prepare", "prepublish", "postinstall") if _BUILDS.search(str(scripts.get(name, ""))))
    return next(("build" if "build" in scripts else name for name in hooks), None)


def _checks(folder: Folder, package: object, manager: str) -> list[tuple[str, str]]:
    scripts = {name: script for name, script in table(package, "scripts").items() if _is_test(script)}
    found = []
    if scripts and (in_ci := sole_command(folder, rf"{manager} (?:run )?test(?::ci)?")):
        found += [in_ci] if not scripts.keys().isdisjoint(in_ci[0].split()) else []
    if name := next((name for name in _SCRIPTS if name in scripts), None):
        command = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
        found.append((command, "package.json"))
    elif manager in _OF_WORKSPACES and has_workspaces(folder):
        members = (table(folder.parsed(file), "scripts") for file in folder.matching("*/package.json"))
        found += [(_OF_WORKSPACES[manager], "package.json")] * any(_is_test(each.get("test")) for each in members)
    elif manager == "bun" and folder.matching("*.test.*"):
        found.append(("bun test", "package.json"))
    once = "CI=true " if any(map(_MAY_WATCH.search, scripts.values())) else ""
    return [(once + command, source) for command, source in found]


def ways(folder: Folder) -> list[Way]:
    if (package := folder.parsed("package.json")) is None:
        return []
    manager = _manager(folder, package)
    if not (checks := _checks(folder, package, manager)):
        folder.note("package.json", "has no test script that runs tests, can fail, and ends.")
        return []
    folder.require(manager, "package.json")
    has_packages = any(table(package).get(key) for key in ("dependencies", "devDependencies"))
    setup = _install(folder, manager) if has_packages or has_workspaces(folder) else ""
    scripts = table(package, "scripts")
    if build := _built_by_installing(scripts):
        checks = [(f"{manager} run {build} && {check}", source) for check, source in checks]
    elif "build" in scripts:  # in the check, so that tests of built files never measure an earlier build
        checks += [(f"{manager} run build && {check}", source) for check, source in checks[-1:]]
    return [Way(check, source, setup) for check, source in checks]
