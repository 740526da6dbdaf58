"""teamrun installed outside the checkout. `make test` installs it first, while there is a network."""

import json
import subprocess
import zipfile

import pytest

from teamrun.host.listener import reserve_port
from tests.integration.packaging.install import CHECKOUT, INSTALLS, SOURCES
from tests.support.product import Product, chain, step
from tests.support.repositories import commit, git


@pytest.mark.parametrize("source", SOURCES)
def test_it_runs_a_team_in_a_project_with_packages_named_like_ours(tmp_path, project, source):
    trap = "raise SystemExit('the project was imported in place of teamrun')\n"
    commit(project, {f"{name}/__init__.py": trap for name in ("cli", "service", "workflows", "domain", "store")})
    dev = step("dev", check="python -c 'import api; assert api.OWN'")
    commit(project, {"api/__init__.py": "OWN = True\n", ".teamrun/teams/own.json": json.dumps(chain(dev))})
    programs = INSTALLS / source / "bin"

    with Product(tmp_path / "user", env={"PYTHONPATH": ".", "PATH": f"{programs}:/usr/bin:/bin"}) as product:

        def teamrun(*arguments):
            done = subprocess.run(
                ["teamrun", *arguments, "--json"], cwd=project, env=product.env, capture_output=True, check=False
            )
            assert done.returncode == 0, done.stderr
            return json.loads(done.stdout)

        run = teamrun("run", "own", "a task", "--finish")
        assert run["status"] == "finished"
        assert "check-passed" in [entry["kind"] for entry in teamrun("log", run["id"])]
        assert "build-then-verify" in [each["id"] for each in teamrun("teams", "list")]
        assert "<script" in product.http.get("/").text


def test_the_wheel_holds_one_package_and_nothing_that_git_ignores():
    (wheel,) = (INSTALLS / "dist").glob("*.whl")
    names = [name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name]
    known = git(CHECKOUT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines()
    folders = [link.name for link in (CHECKOUT / "src/teamrun").iterdir() if link.is_symlink()]
    expected = {f"teamrun/{name}" for name in known if name.partition("/")[0] in folders and (CHECKOUT / name).exists()}
    expected |= {name.removeprefix("src/") for name in known if name.startswith("src/") and (CHECKOUT / name).is_file()}

    assert {name for name in names if not name.startswith("teamrun/api/static/")} == expected
    assert "teamrun/api/static/index.html" in names


def test_a_first_use_without_a_network_says_what_to_do(tmp_path):
    dead = f"http://127.0.0.1:{reserve_port()}"
    with Product(tmp_path / "user", env={"TEAMRUN_TEMPORAL_BINARY": "", "HTTPS_PROXY": dead}) as product:
        said = product.cli("runs", code=1).stderr
        assert "could not be fetched" in said
        assert "TEAMRUN_TEMPORAL_BINARY" in said
        assert not product.processes()
