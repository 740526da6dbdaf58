"""A check in a worktree measures that worktree, with each package manager's own way of linking a project's code."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import package_managers
from tests.support.product import step, team
from tests.support.repositories import commit, git
from tests.support.runs import ANSWER, project_settings, stall

SUM = {"name": "@shop/sum", "version": "1.0.0"}
NODE = {
    ".gitignore": "node_modules\n",
    "packages/sum/package.json": json.dumps(SUM),
    "packages/sum/index.js": "module.exports = (a, b) => a + b;\n",
    "test.js": "require('assert').equal(require('@shop/sum')(2, 2), 4);\n",
}
SHOP = {"name": "shop", "private": True, "scripts": {"test": "node test.js"}}
PYTHON = {
    ".gitignore": ".venv\n__pycache__\n",
    "src/shop/__init__.py": "def add(a, b):\n    return a + b\n",
    "test.py": "import shop\nassert shop.add(2, 2) == 4\n",
}
PYPROJECT = """[project]
name = "shop"
version = "1.0.0"
requires-python = ">=3.11"
[build-system]
requires = ["{}"]
build-backend = "{}"
"""


@dataclass
class Kind:
    files: dict
    install: str
    test: str
    installed: str | None = None
    """The ignored folder that holds the installation, if it is in the project."""


KINDS = {
    "npm": Kind(
        NODE | {"package.json": json.dumps(SHOP | {"workspaces": ["packages/*"]})},
        "npm install --no-audit --no-fund",
        "npm test",
        "node_modules",
    ),
    "pnpm": Kind(
        NODE
        | {"package.json": json.dumps(SHOP | {"dependencies": {"@shop/sum": "workspace:*"}})}
        | {"pnpm-workspace.yaml": "packages:\n  - packages/*\n"},
        "pnpm install --offline",
        "pnpm test",
        "node_modules",
    ),
    "uv": Kind(
        PYTHON | {"pyproject.toml": PYPROJECT.format("uv_build", "uv_build")},
        "uv sync",
        "uv run --no-sync python test.py",
        ".venv",
    ),
    "poetry": Kind(
        PYTHON | {"pyproject.toml": PYPROJECT.format("poetry-core", "poetry.core.masonry.api")},
        "poetry install",
        "poetry run python test.py",
    ),
}
BREAK = "git grep -l 'a + b' | xargs perl -pi -e 's/a \\+ b/a - b/'"


def shell(command, folder, env):
    done = subprocess.run(["sh", "-c", command], cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def installed(kind, product, project):
    """Returns the environment of a developer who works on it, with its virtualenv active."""
    env = product.env | package_managers.environment(project.parent / "tools")
    commit(project, kind.files)
    shell(f"{kind.install} && {kind.test}", project, env)
    git(project, "add", "--all")
    git(project, "commit", "--message", "Lock")
    if "test.py" in kind.files:
        virtualenv = shell(kind.test.replace("test.py", "-c 'import sys; print(sys.prefix)'"), project, env)
        env |= {"VIRTUAL_ENV": virtualenv, "PATH": f"{virtualenv}/bin:{env['PATH']}"}
    return env


def checked_twice(check, second):
    """The first step changes nothing that matters, and a red check leads to a question."""
    steps = [step("first", {"run": "echo two >> app.txt"}, check=check), step("second", {"run": second}, check=check)]
    edges = [("start", "first"), ("ask", "end")]
    for name, following in (("first", "second"), ("second", "end")):
        edges += [(name, following, {"checkPassed": True}), (name, "ask", {"checkPassed": False})]
    return team([*steps, ANSWER], edges)


def log_of_failure(run):
    return Path(run.timeline("check-failed")[0]["detail"].partition("log ")[2]).read_text()


@pytest.mark.parametrize(
    ("name", "how"),
    [*((name, "set up") for name in KINDS), *((name, "included") for name in KINDS if KINDS[name].installed)],
)
def test_a_worktree_is_green_until_a_step_breaks_it(product, project, name, how):
    kind = KINDS[name]
    env = installed(kind, product, project)
    if how == "set up":
        project_settings(project, f'setup = "{kind.install}"')
    else:
        commit(project, {".worktreeinclude": f"{kind.installed}/\n"})
    run = product.start(checked_twice(kind.test, BREAK), project, env=env, workspace="worktree")

    assert run.wait()["path"] == ["first", "second", "ask"], run.story()
    assert "AssertionError" in log_of_failure(run)
    shell(kind.test, project, env)


@pytest.mark.parametrize(("name", "check"), [("npm", "npm test"), ("poetry", "python3 test.py")])
def test_a_worktree_with_nothing_installed_does_not_borrow_the_checkouts_code(product, project, name, check):
    env = installed(KINDS[name], product, project)
    run = product.start(checked_twice(check, BREAK), project, env=env, workspace="worktree")

    assert run.wait()["path"] == ["first", "ask"], run.story()
    assert "NOT_FOUND" in (log := log_of_failure(run)) or "ModuleNotFoundError" in log


def test_a_step_that_links_to_the_checkouts_dependencies_gets_no_green(product, project):
    env = installed(KINDS["npm"], product, project)
    borrowing = step("dev", {"run": f"{BREAK}; ln -s {project}/node_modules ."}, check="npm test")
    run = product.start(team([borrowing], [("start", "dev"), ("dev", "end")]), project, env=env, workspace="worktree")

    assert "node_modules/@shop/sum" in stall(run)["detail"]
    assert not run.timeline("check-passed")
    shell("rm node_modules && npm install && git checkout packages", run.get()["workspace"], env)
    run.steer("resume")
    run.wait()
    assert run.timeline("check-passed"), run.story()
