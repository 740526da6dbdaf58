import json
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import psutil
import pytest

import teamrun
from tests.campaigns.faults import blows
from tests.support.product import Product, chain, step


def install(folder, *, can_switch=True):
    """A copy of the package, with an interpreter of its own and this one's libraries."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    shutil.copytree(Path(teamrun.__file__).parent, packages / "teamrun")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    if not can_switch:  # it then refuses the request, as 0.2 does
        messages = packages / "teamrun/host/messages.py"
        messages.write_text(messages.read_text().replace("use-python", "unknown"))
    return folder / "bin/python"


def command(product, python, name):
    options = {"env": product.env, "cwd": product.folder, "capture_output": True}
    return json.loads(subprocess.run([python, "-m", "teamrun", name, "--json"], check=True, **options).stdout)


def install_of(product, name):
    return Path(psutil.Process(blows.pid(product, name)).cmdline()[0]).parent


def ends(run):
    return run.until(lambda view: view["status"] == "awaiting-finalization")


@pytest.fixture
def product(tmp_path):
    with Product(tmp_path / "user") as product:
        yield product


def test_restart_switches_to_its_own_install_and_interrupts_no_agent(product, tmp_path, project, gate):
    command(product, install(tmp_path / "old"), "token")
    run = product.start(chain(step("dev", {"run": gate.command}), step("qa", check="true")), project)
    gate.await_entries()
    shutil.rmtree(tmp_path / "old")
    assert not product.json("restart")["warnings"]
    assert install_of(product, "service") == Path(sys.executable).parent
    gate.open()
    assert ends(run)["path"] == ["dev", "qa"]
    assert gate.entries == 1
    blows.kill(product, "host")
    assert install_of(product, "host") == Path(sys.executable).parent


def test_a_host_that_cannot_switch_is_replaced_only_from_another_path(product, tmp_path, project, gate):
    old = install(tmp_path / "old", can_switch=False)
    command(product, old, "token")
    run = product.start(chain(step("dev", {"run": gate.command})), project)
    gate.await_entries()
    host = product.pid("host")
    assert command(product, old, "restart")["pids"]["host"] == host

    assert "stopped and started" in product.cli("restart").stdout
    assert install_of(product, "service") == Path(sys.executable).parent
    gate.open()
    assert ends(run)["path"] == ["dev"]
    assert len({act["conversation"] for act in run.acts("hear")}) == 1
