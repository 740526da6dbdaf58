import os
import subprocess
import venv

import pytest

from teamrun.activities.git import workspace_environment
from tests.support import package_managers
from tests.support.repositories import write


@pytest.fixture
def project(tmp_path):
    return tmp_path.resolve() / "project"


@pytest.fixture(params=["elsewhere/project.worktrees/run", "project/.worktrees/run"])
def workspace(request, tmp_path):
    return tmp_path.resolve() / request.param


def inherited(env, project, workspace):
    """Without what every worktree gets for Python."""
    found = workspace_environment(env, project, workspace)
    rest = found.pop("PYTHONPATH").partition(os.pathsep)[2]
    del found["TEAMRUN_WORKTREE"], found["TEAMRUN_CHECKOUTS"]
    assert found.pop("PWD") == str(workspace)
    return found | ({"PYTHONPATH": rest} if rest else {})


def output(command, env):
    return subprocess.run(command, env=env, cwd="/", capture_output=True, text=True, check=False)


def test_paths_into_the_project_are_dropped_and_those_into_the_workspace_stay(tmp_path, project, workspace):
    (project / ".venv/bin").mkdir(parents=True)
    (project / ".venv/bin/python").symlink_to("/bin/sh")
    (tmp_path / "alias").symlink_to(project)
    env = {
        "VIRTUAL_ENV": f"{project}/.venv",
        "VIRTUAL_ENV_PROMPT": "project",
        "UV_PYTHON": f"{project}/.venv/bin/python",
        "PATH": f"{project}/.venv/bin:{workspace}/bin:{tmp_path}/alias/bin:{project}-tools:/usr/bin",
        "PYTHONPATH": f"{project}:src",
        "NODE_PATH": f"{project}/.worktrees/other/node_modules",
        "PWD": f"{project}/docs",
        "GIT_DIR": ".git",
        "TEAMRUN_HOME": f"{project}/.home",
        "URL": f"https://example.com:8080{project}/a",
        "EMPTY": "",
    }
    assert inherited(env, project, workspace) == {
        "PATH": f"{workspace}/bin:{project}-tools:/usr/bin",
        "PYTHONPATH": "src",
        "TEAMRUN_HOME": f"{project}/.home",
        "URL": f"https://example.com:8080{project}/a",
        "EMPTY": "",
    }


@pytest.mark.parametrize("text", ["--require {}/hook.js", "-O2 -I{}/include", "sqlite:///{}/db", "file://{}", "'{}'"])
def test_a_path_within_other_text_is_turned_to_the_worktree(project, workspace, text):
    for checkout in (project, workspace):
        assert inherited({"A": text.format(checkout)}, project, workspace) == {"A": text.format(workspace)}


def test_the_project_itself_and_its_subfolders_keep_their_environment(tmp_path):
    env = {"VIRTUAL_ENV": f"{tmp_path}/.venv", "PATH": f"{tmp_path}/.venv/bin:/usr/bin"}
    assert workspace_environment(env, tmp_path, tmp_path) == env
    assert workspace_environment(env, tmp_path, tmp_path / "docs") == env


def test_no_environment_or_build_folder_is_shared(tmp_path, project, workspace):
    shared = {"GOWORK": "/go.work", "UV_PROJECT_ENVIRONMENT": "/opt/venv", "COMPOSE_PROJECT_NAME": "shop"}
    own = {"TOX_WORK_DIR": ".tox", "CARGO_HOME": str(tmp_path / "cargo")}
    assert inherited(shared | own, project, workspace) == own

    named = inherited({"CARGO_TARGET_DIR": "/shared/target"}, project, workspace)["CARGO_TARGET_DIR"]
    write(tmp_path, {"cargo/config.toml": '[build]\ntarget-dir = "/shared/target"\n'})
    assert inherited(own, project, workspace)["CARGO_TARGET_DIR"] == named
    assert inherited(own, project, workspace.with_name("other"))["CARGO_TARGET_DIR"] not in {named, "/shared/target"}


def test_a_package_that_was_linked_globally_is_the_worktrees_own(tmp_path, project, workspace):
    for checkout in (project, workspace):
        write(checkout, {"cli": f"#!/bin/sh\necho {checkout.name}\n"})
        (checkout / "cli").chmod(0o755)
    for link, target in {"bin/shop": project / "cli", "node_modules/shop": project}.items():
        (tmp_path / link).parent.mkdir()
        (tmp_path / link).symlink_to(target)
    shell = {"PATH": f"{tmp_path}/bin:/bin", "NODE_PATH": f"{tmp_path}/node_modules"}
    env = workspace_environment(shell, project, workspace)
    assert "NODE_PATH" not in env
    assert output(["sh", "-c", "shop"], env).stdout == "run\n"
    (workspace / "cli").unlink()
    assert output(["sh", "-c", "shop"], env).returncode


@pytest.mark.parametrize("package", ["src/shop", "shop"], ids=["by a path", "by a finder"])
def test_an_editable_install_in_a_python_outside_the_project_gives_the_worktrees_code(
    tmp_path, project, workspace, package
):
    for checkout in (project, workspace):
        files = {f"{package}/__init__.py": "", f"{package}/cart.py": f"print({checkout.name!r})\n"}
        write(checkout, files | {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'})
    venv.create(tmp_path / "env", symlinks=True)
    python, backend = tmp_path / "env/bin/python", package_managers.folder_of("setuptools").glob("venv/lib/*/*/")
    install = [package_managers.UV, "pip", "install", "--offline", "--no-cache", "--no-build-isolation", "-p", python]
    subprocess.run([*install, "-e", project], env={"PYTHONPATH": os.pathsep.join(map(str, backend))}, check=True)
    write(tmp_path, {"own/sitecustomize.py": "print('mine')\n"})
    shell = {"VIRTUAL_ENV": f"{tmp_path}/env", "PATH": f"{python.parent}:/bin", "PYTHONPATH": f"{tmp_path}/own"}
    env, command = workspace_environment(shell, project, workspace), [python, "-B", "-c", "import shop.cart"]

    assert (env["PATH"], env.get("VIRTUAL_ENV")) == ("/bin", None)
    assert [output(command, each).stdout for each in (shell, env)] == ["mine\nproject\n", "mine\nrun\n"]
    (workspace / package / "cart.py").unlink()
    assert "ModuleNotFoundError" in output(command, env).stderr
