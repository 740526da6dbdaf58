from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.campaigns.faults import blows
from tests.support import repositories
from tests.support.product import chain, new_project, step, team, until

CARRY_ON = "Carry on from where you were; do not start over"


def reaches_its_end(run):
    return run.until(lambda view: view["status"] == "awaiting-finalization")["path"]


def test_a_parked_run_survives_a_stop_that_leaves_no_process(product, project):
    run = product.start(
        chain(step("dev", {"run": "setsid sleep 600 >&- 2>&- &"}), {"id": "ask", "kind": "wait"}, step("qa")), project
    )
    question = run.wait()["question"]
    product.cli("stop")
    assert product.processes() == []
    assert product.json("show", run.id)["question"] == question
    run.steer("answer", text="Go on, weeks later", question=question["id"])
    assert reaches_its_end(run) == ["dev", "ask", "qa"]
    assert len(run.heard("Go on, weeks later")) == len(run.briefs("dev")) == 1


@pytest.mark.parametrize("victim", ["service", "temporal", "restart"])
def test_no_agent_or_check_notices_a_restart_and_what_ends_meanwhile_is_kept(product, tmp_path, gate, victim):
    working = product.start(chain(step("dev", {"run": gate.command}), step("qa")), new_project(tmp_path / "a"))
    checking = product.start(chain(step("dev", check=gate.command), step("qa")), new_project(tmp_path / "b"))
    gate.await_entries(2)
    agents = {run: blows.consoles(product)[run.id, "dev"] for run in (working, checking)}
    if victim == "restart":
        service = product.pid("service")
        assert product.json("restart")["pids"]["service"] != service
        gate.open()
    else:
        psutil.Process(product.pid(victim)).suspend()
        gate.open()
        until(lambda: working.acts("work"))
        blows.kill(product, victim)
    for run, agent in agents.items():
        assert reaches_its_end(run) == ["dev", "qa"]
        assert agent.is_running()
        assert [act["step"] for act in run.acts("hear")] == ["dev", "qa"]
        assert len(run.timeline("completed")) == 2
    assert gate.entries == 2
    assert len(checking.timeline("check-passed")) == 1


@pytest.mark.parametrize("victim", ["service", "temporal"])
def test_a_brief_that_went_out_before_its_decision_was_written_down_goes_out_once(product, project, victim):
    product.get("/api/status")
    at_first_breath = {"run": f"touch second.txt; kill -9 {product.pid(victim)}"}
    run = product.start(
        chain(step("dev", {"run": "touch first.txt"}), step("qa", at_first_breath), mode="team"), project
    )
    until(lambda: run.acts("work", "qa"))
    assert reaches_its_end(run) == ["dev", "qa"]
    assert [act["step"] for act in run.acts("hear")] == ["dev", "qa"]
    changed = {name: [each["path"] for each in run.get("diff", step=name)["changedFiles"]] for name in ("dev", "qa")}
    assert changed == {"dev": ["first.txt"], "qa": ["second.txt"]}


@pytest.mark.parametrize("victim", ["host", "everything"])
def test_after_a_crash_each_agent_goes_on_from_where_it_was(product, project, gate, victim):
    remark = {"tool": "team_send", "arguments": {"to": "slow", "text": "A remark that waits"}}
    steps = [step("lead"), step("quick", {"calls": [remark]}), step("slow", {"run": gate.command}), step("last")]
    edges = [("start", "lead"), ("lead", "slow"), ("lead", "quick"), ("quick", "last"), ("slow", "last")]
    run = product.start(team(steps, [*edges, ("last", "end")], mode="team", freeForm=True), project)
    gate.await_entries()
    until(lambda: run.acts("complete", "quick"))
    before = set(product.processes())
    if victim == "host":
        blows.kill(product, "host")
    else:
        blows.kill_everything(product)
        product.cli("runs")
    gate.await_entries(2)
    assert not before & set(product.processes())
    assert not run.heard("A remark that waits")
    gate.open()
    assert reaches_its_end(run) == ["lead", "slow", "quick", "last"]
    until(lambda: run.heard("A remark that waits"))
    brief, carry_on, message = run.acts("hear", "slow")
    assert brief["conversation"] == carry_on["conversation"]
    assert CARRY_ON in carry_on["text"]
    assert "A remark that waits" in message["text"]
    for finished in ("lead", "quick"):
        [heard] = run.acts("hear", finished)
        assert blows.consoles(product)[run.id, finished].cmdline()[-1] == heard["conversation"]


def test_a_service_that_loses_its_host_while_it_starts_starts_another(product, project, gate):
    run = product.start(chain(step("dev", check=gate.command)), project)
    gate.await_entries()
    blows.kill(product, "service")
    blows.kill(product, "host")
    gate.await_entries(2)
    gate.open()
    assert reaches_its_end(run) == ["dev"]
    assert len(run.heard()) == 1


def test_settings_hold_runs_at_launch_and_start_conversations_blank(product, tmp_path, gate):
    def start(name, project_restores=None, **fields):
        project = new_project(tmp_path / name)
        if project_restores:
            repositories.write(project, {".teamrun/settings.toml": "restoreConversations = true\n"})
        return product.start(chain(step("dev", {"run": gate.command}, **fields)), project)

    product.configure({"resumeAtLaunch": False, "restoreConversations": False})
    restored = {
        start("global"): False,
        start("project", project_restores=True): True,
        start("agent", project_restores=True, restoreConversation=False): False,
    }
    gate.await_entries(3)
    product.cli("stop")
    gate.open()
    for run, restores in restored.items():
        assert run.wait()["stalled"]["reason"] == "restarted"
        assert run.processes() == []
        run.steer("resume")
        assert reaches_its_end(run) == ["dev"]
        first, second = run.acts("hear")
        assert (first["conversation"] == second["conversation"]) is restores
        assert len(run.briefs("dev")) == (1 if restores else 2)


def test_time_asleep_counts_against_no_clock(product, tmp_path, gate):
    product.configure({"clocks": {"silence": 12}})
    check = {"command": gate.command, "silenceSeconds": 12, "budgetSeconds": 13}
    working = product.start(chain(step("dev", {"run": gate.command})), new_project(tmp_path / "a"))
    checking = product.start(chain(step("dev", check=check)), new_project(tmp_path / "b"))
    gate.await_entries(2)
    blows.freeze(product, 14)
    gate.open()
    for run in (working, checking):
        assert reaches_its_end(run) == ["dev"]
        assert not run.timeline("stalled")
        assert len(run.heard()) == 1
    assert gate.entries == 2
    assert checking.timeline("check-passed")


def test_a_new_service_ends_the_old_ones_try_of_the_checks_and_spares_its_own(product, project):
    def begin(name):
        check = f"echo $$ > {name}.new; mv {name}.new {name}; until test -e go; do sleep 0.1; done"
        body = {"team": chain(step("dev", check=check)), "env": product.env}
        trying = pool.submit(product.http.post, "/api/teams/try", params={"project": str(project)}, json=body)
        until((project / name).exists, "the check to start")
        return trying, int((project / name).read_text())

    def failed_sweeps():
        return (product.home.logs / "service.log").read_text().count("could not be reconciled")

    product.get("/api/status")
    with ThreadPoolExecutor() as pool:
        _, orphan = begin("old")
        temporal = psutil.Process(blows.pid(product, "temporal"))
        temporal.suspend()  # which holds back the new service's roll call
        blows.kill(product, "service")
        trying, _ = begin("new")
        failed = failed_sweeps()
        until(lambda: failed_sweeps() > failed, "a sweep to end, so that the next sees both")
        temporal.resume()
        until(lambda: not psutil.pid_exists(orphan), "the old try to be ended")
        (project / "go").touch()
    assert [each["outcome"] for each in trying.result().json()] == ["passed"]
