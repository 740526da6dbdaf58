import shutil
import subprocess
import sys

import psutil
import pytest

from tests.campaigns.faults import blows
from tests.support.product import chain, step, until


def files_of(product, database):
    return list(product.home.private.glob(f"{database}*"))


def damage(product, database):
    """Returns the files as they were."""
    copies = {file: file.read_bytes() for file in files_of(product, database)}
    for file, content in copies.items():
        file.write_bytes(b"\xff" * len(content))
    return copies


@pytest.fixture
def run(product, project, gate):
    """In its second step."""
    run = product.start(chain(step("spec"), step("dev", {"run": gate.command}), step("qa"), mode="team"), project)
    gate.await_entries()
    run.until(lambda view: [agent["console"] for agent in view["agents"]] == ["idle", "working", "idle"])
    run.recorded = run.timeline()
    return run


def assert_goes_on(run, gate):
    gate.open()
    assert run.until(lambda view: view["status"] == "awaiting-finalization")["path"] == ["spec", "dev", "qa"]
    assert run.timeline()[: len(run.recorded)] == run.recorded
    assert [len(run.briefs(name)) for name in ("spec", "dev", "qa")] == [1, 1, 1]


def test_a_corrupt_history_is_named_and_left_alone(product, run, gate):
    product.cli("stop")
    copies = damage(product, "history.db")
    message = product.cli("show", run.id, code=1).stderr
    assert "history.db fails: file is not a database" in " ".join(message.split())
    product.cli("stop")
    assert set((product.home.private / "history.db").read_bytes()) == {0xFF}
    for file, content in copies.items():
        file.write_bytes(content)
    assert_goes_on(run, gate)


def test_a_corrupt_journal_is_named_and_runs_go_on_without_it(product, run, gate):
    before = set(product.processes())
    blows.kill_everything(product, but=psutil.Process(product.pid("temporal")))
    damage(product, "host.db")
    assert "host.db fails: file is not a database" in " ".join(product.cli("show", run.id, code=1).stderr.split())
    for file in files_of(product, "host.db"):
        file.unlink()
    assert_goes_on(run, gate)
    assert not before & set(product.processes())


def test_a_corrupt_temporal_database_is_named_and_runs_go_on_without_it(product, run, gate):
    product.cli("stop")
    damage(product, "temporal.db")
    stalled = run.wait()["stalled"]
    assert "not a database" in stalled["detail"]
    assert "temporal.db" in product.cli("show", run.id, code=None).stdout
    for file in files_of(product, "temporal.db"):
        file.unlink()
    assert_goes_on(run, gate)


def test_a_check_under_way_outlives_the_loss_of_temporals_database(product, project, gate):
    run = product.start(chain(step("dev", check=gate.command), step("qa")), project)
    gate.await_entries()
    until(lambda: run.timeline("checking"))
    for file in files_of(product, "temporal.db"):
        file.unlink()
    blows.kill(product, "temporal")
    gate.open()
    assert run.until(lambda view: view["status"] == "awaiting-finalization")["path"] == ["dev", "qa"]
    assert gate.entries == len(run.briefs("dev")) == 1


def test_a_deleted_workspace_stalls_the_run_by_name_until_it_is_back(product, project, run, gate):
    copy = shutil.copytree(project, project.with_name("copy"))
    shutil.rmtree(project)
    gate.open()
    assert run.wait()["stalled"]["reason"] == "machine-fault"
    assert str(project) in "".join(product.cli("show", run.id, code=None).stdout.split())
    copy.rename(project)
    run.steer("resume")
    assert_goes_on(run, gate)


def test_a_full_disk_stalls_the_run_by_name_until_there_is_room(tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    mount = ["mount", "-t", "tmpfs", "tmpfs", tmp_path]
    mountable = shutil.which("unshare") and subprocess.run([*private, *mount], check=False).returncode == 0
    scenario = [sys.executable, "-m", "tests.integration.recovery.full_disk", tmp_path]
    subprocess.run([*private, *scenario, "tmpfs"] if mountable else [*scenario, "limit"], check=True)
