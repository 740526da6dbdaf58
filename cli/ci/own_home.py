"""A home for one run, so that it meets nothing of the user's running teamrun, and can end all that it has."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from teamrun.agents.first_use import stand_in_folders
from teamrun.cli.client import shell_environment
from teamrun.host.control import own_module
from teamrun.store.home import Home
from teamrun.store.project import git_program
from teamrun.store.settings_edits import change_settings

_OF_ANOTHER_SERVICE = ("TEAMRUN_PORT", "TEMPORAL_")
_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "teamrun"), ("EMAIL", "teamrun@localhost"))
}


def _furnish(home: Home, users: Home) -> None:
    """With the user's settings, teams and skills."""
    home.create()
    for original, copy in ((users.teams, home.teams), (users.skills, home.skills)):
        if original.is_dir():
            shutil.copytree(original, copy, ignore_dangling_symlinks=True)
    if users.settings.exists():
        shutil.copyfile(users.settings, home.settings)
        change_settings(home, None, "global", dict.fromkeys(("offload", "notify")))


def _missing_identity(project: Path, env: Mapping[str, str]) -> dict[str, str]:
    asked = [git_program(project, env), "-C", str(project), "var", "GIT_COMMITTER_IDENT"]
    return _IDENTITY if subprocess.run(asked, env=env, capture_output=True, check=False).returncode else {}


@contextmanager
def own_home(project: Path) -> Iterator[dict[str, str]]:
    """Makes it this process's home, and gives the environment for the run."""
    users, shell = Home.from_environment(), shell_environment()
    place = Path(tempfile.mkdtemp(prefix="teamrun-ci-")).resolve()
    home = Home(place / "home")
    for name in [name for name in os.environ if name.startswith(_OF_ANOTHER_SERVICE)]:
        del os.environ[name]
    os.environ["TEAMRUN_HOME"] = shell["TEAMRUN_HOME"] = str(home.root)
    janitor = [*own_module("teamrun.cli.ci.janitor"), str(place)]
    with subprocess.Popen(janitor, cwd="/", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True):
        _furnish(home, users)
        yield _missing_identity(project, shell) | shell | stand_in_folders(shell, place)
