import subprocess

import pytest

from teamrun.store.home import Home
from teamrun.store.teams import TeamLibrary
from tests.unit.store.teams.samples import PROVIDERS


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "project"
    subprocess.run(["git", "init", "-q", folder], check=True)
    (folder / ".teamrun/teams").mkdir(parents=True)
    return folder


@pytest.fixture
def library(home, project):
    return TeamLibrary(home, project, PROVIDERS, "claude")


@pytest.fixture
def write(project):
    def write(content, name="ship.yaml"):
        path = project / ".teamrun/teams" / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(library, project, write):
    return lambda content, name="ship.yaml": library.find(str(write(content, name)), project)
