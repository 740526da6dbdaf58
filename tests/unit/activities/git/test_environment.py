from teamrun.activities.git import workspace_environment


def test_paths_into_the_project_are_dropped_and_those_into_the_workspace_stay(tmp_path):
    project = tmp_path.resolve() / "project"
    workspace = project / ".worktrees/run"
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
        "URL": "https://example.com:8080/a",
        "EMPTY": "",
    }
    assert workspace_environment(env, project, workspace) == {
        "PATH": f"{workspace}/bin:{project}-tools:/usr/bin",
        "PYTHONPATH": "src",
        "PWD": str(workspace),
        "TEAMRUN_HOME": f"{project}/.home",
        "URL": "https://example.com:8080/a",
        "EMPTY": "",
    }


def test_the_project_itself_and_its_subfolders_keep_their_environment(tmp_path):
    env = {"VIRTUAL_ENV": f"{tmp_path}/.venv", "PATH": f"{tmp_path}/.venv/bin:/usr/bin"}
    assert workspace_environment(env, tmp_path, tmp_path) == env
    assert workspace_environment(env, tmp_path, tmp_path / "docs") == env
