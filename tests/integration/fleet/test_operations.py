"""Health, metrics, logs, backups, pruning and starting at login."""

import json
import plistlib
import shutil
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from teamrun.store.history.database import Database
from teamrun.store.history.runs import Runs
from tests.support.product import Product, Run, chain, step
from tests.support.repositories import git

ASK = {"id": "ask", "kind": "wait", "question": "Ship it?"}


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    """Of this file's own, since its tests stop, restore and prune it."""
    with Product(tmp_path_factory.mktemp("operations")) as product:
        yield product


def test_probes_metrics_and_logs_tell_of_a_waiting_run(product, project):
    run = product.start(chain(step("dev"), ASK), project)
    run.wait()
    monitor = {"Authorization": f"Bearer {product.json('token', '--monitoring')['token']}"}

    assert product.http.get("/api/health", headers=monitor).json()["ok"]
    families = text_string_to_metric_families(product.http.get("/api/metrics", headers=monitor).text)
    samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert samples["teamrun_runs", "waiting"] == samples["teamrun_runs_needing_a_person",] == 1
    assert samples["teamrun_healthy",] == 1
    assert product.http.get("/api/runs", headers=monitor).status_code == 401
    for path in ("/api/health", "/api/metrics"):
        assert product.http.get(path, headers={"Authorization": ""}).status_code == 401

    lines = [json.loads(line) for line in (product.home.logs / "service.log").read_text().splitlines()]
    assert [(line["status"], line["steps"]) for line in lines if line.get("run") == run.id][-1] == ("waiting", ["ask"])
    run.steer("cancel")


def test_a_backup_made_while_running_brings_runs_back_paused(product, project, tmp_path):
    run = product.start(chain(step("dev"), ASK, step("qa")), project)
    run.wait()
    archive = tmp_path / "home.tar.gz"
    product.cli("backup", "create", archive)
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    assert "Stop it" in product.cli("backup", "restore", archive, code=1).stderr
    later = product.start(chain(ASK), project)
    product.cli("stop")

    (tmp_path / "torn").write_bytes(archive.read_bytes()[:-200])
    assert "Nothing was changed" in product.cli("backup", "restore", tmp_path / "torn", code=2).stderr
    restored = product.json("backup", "restore", archive)

    assert run.id in restored["paused"]
    assert Path(restored["replaced"], "private", "history.db").exists()
    with closing(Database(product.home.history)) as database:  # what a listing shows before any workflow has run
        listed = Runs(database).detail(run.id)
    assert (listed.status, "restored from a backup" in listed.stalled.detail) == ("paused", True)
    assert product.http.get(f"/api/runs/{later.id}").status_code == 404
    run.steer("resume")
    run.steer("answer", text="yes")
    assert run.wait()["path"] == ["dev", "ask", "qa"]
    assert len(run.briefs("dev")) == 1
    run.steer("finish")


def test_pruning_takes_old_history_and_spares_open_runs_and_saved_work(product, project):
    def finished(*steering):
        run = product.start(chain(step("dev", {"run": "date +%N > work-$TEAMRUN_RUN.txt"})), project)
        for action in (*steering, "finish"):
            run.wait()
            run.steer(action, step="dev")
        return run

    plain, rewound, forked = finished(), finished("rewind"), finished()
    fork = Run(
        product, product.http.post(f"/api/runs/{forked.id}/fork", json={"step": "dev", "env": product.env}).json()["id"]
    )
    fork.wait()

    def refs(run):
        return git(project, "for-each-ref", f"refs/teamrun/{run.id}")

    def prune(**options):
        return product.http.post("/api/prune", json={"olderThanDays": 0, **options}).json()

    assert product.json("prune") == {"runs": [], "kept": {}}
    assert plain.id in prune(dryRun=True)["runs"]
    assert refs(plain)
    assert product.home.run_folder(plain.id).exists()

    pruned = prune()
    assert {plain.id} == {plain.id, rewound.id, forked.id, fork.id} & set(pruned["runs"])
    assert "saved work" in pruned["kept"][rewound.id]
    assert not refs(plain)
    assert not product.home.run_folder(plain.id).exists()
    assert product.http.get(f"/api/runs/{plain.id}").status_code == 404
    assert "/saved/" in refs(rewound)
    assert (project / f"work-{plain.id}.txt").exists()

    assert prune(savedWork=True)["runs"] == [rewound.id]
    assert not refs(rewound)

    fork.steer("rewind", step="dev")
    fork.wait()
    fork.steer("finish")
    assert "not merged" in prune(savedWork=True)["kept"][fork.id]
    fork.steer("dismiss")
    kept = prune()["kept"]
    assert "saved work" in kept[fork.id]
    assert fork.id in kept[forked.id]
    assert refs(forked)
    assert prune(savedWork=True)["runs"] == [fork.id, forked.id]


def test_the_files_that_start_teamrun_at_login(tmp_path):
    odd = 'a "b" 100% $HOME\\n'
    product = Product(tmp_path, env={"TEMPORAL_API_KEY": odd, "OTHER_SECRET": "no", "PATH": str(tmp_path)})

    agent = Path(product.json("autostart", "install", "--manager=launchd")["path"])
    plist = plistlib.loads(agent.read_bytes())
    assert plist["EnvironmentVariables"]["TEMPORAL_API_KEY"] == odd
    assert "OTHER_SECRET" not in plist["EnvironmentVariables"]
    assert subprocess.run([*plist["ProgramArguments"], "--help"], capture_output=True, check=True).stdout
    product.cli("autostart", "remove", "--manager=launchd")
    assert not agent.exists()

    written = product.json("autostart", "install", "--manager=systemd", code=1)
    assert "systemctl --user enable teamrun-" in written["problem"]
    unit = Path(written["path"])
    assert stat.S_IMODE(unit.stat().st_mode) == 0o600
    assert r'Environment="TEMPORAL_API_KEY=a \"b\" 100%% $HOME\\n"' in unit.read_text().splitlines()
    if analyze := shutil.which("systemd-analyze"):
        verdict = subprocess.run([analyze, "verify", unit], capture_output=True, text=True, check=True)
        assert unit.name not in verdict.stderr.replace(f"{unit} is marked world-inaccessible", "")
