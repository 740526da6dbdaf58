"""Checks, with real processes."""

from pathlib import Path

from tests.support.product import chain, step, team, until
from tests.support.runs import BUSY, briefed, complete, ended, project_settings, save_team, stall


def _together(*steps):
    edges = [edge for each in steps for edge in (("start", each["id"]), (each["id"], "end"))]
    return team(steps, edges)


def test_the_check_decides_and_its_output_goes_back(product, project):
    check = {"command": 'seq 5000; echo "in $PWD as $WHO"; test -e done', "flag": "green"}
    outcomes = {"flags": {"green": True}}, {"run": "touch done", "flags": {"green": False}}
    edges = [("start", "dev"), ("dev", "dev", {"green": False}), ("dev", "end", {"green": True})]
    run = product.start(team([step("dev", *outcomes, check=check, env={"WHO": "dev"})], edges), project)

    assert ended(run)["path"] == ["dev", "dev"]
    again = run.briefs("dev")[1]
    assert f"5000\nin {project} as dev" in again
    assert "\n1\n2\n" not in again
    assert "checkTimedOut=false" in again
    log = Path(run.timeline("check-failed")[0]["detail"].partition("log ")[2])
    assert product.http.get(f"/api/runs/{run.id}/checks/{log.name}").text.startswith("1\n2\n")
    (project / "done").write_text("changed since")
    assert "changed since the last passing check" in run.steer("finish")["message"]


def test_a_check_waits_for_no_person_and_no_background_child(product, project):
    commands = {
        "prompts": "git -c core.pager='sleep 600' log && ! read line && ! (read line < /dev/tty)",
        "background": "sleep 600 & setsid sleep 600 & echo started",
    }
    run = product.start(_together(*(step(name, check=command) for name, command in commands.items())), project)

    ended(run)
    assert sorted(entry["step"] for entry in run.timeline("check-passed")) == sorted(commands)
    assert not run.sleepers()


def test_a_cut_off_kills_everything_and_takes_no_verdict(product, project, tmp_path):
    escapers = "setsid sleep 600 & (setsid sh -c 'sleep 600 &' &); (trap '' TERM; sleep 600) & sleep 600"
    quiet = step("quiet", check={"command": f"test -e {tmp_path}/mended && exit; {escapers}", "silenceSeconds": 1})
    noisy = step("noisy", check={"command": "while echo on; do sleep 0.1; done", "budgetSeconds": 0.5})
    edges = [
        *[("start", "quiet"), ("quiet", "noisy", {"checkPassed": True}), ("quiet", "end", {"checkPassed": False})],
        *[("noisy", "told", {"checkTimedOut": True}), ("noisy", "end", {"checkPassed": False}), ("told", "end")],
    ]
    run = product.start(team([quiet, noisy, step("told")], edges), project)

    held = stall(run)
    assert held["reason"] == "check-cut-off"
    assert "cut off (no output)" in held["detail"]
    assert f"teamrun recheck {run.id}" in held["remedy"]
    assert not run.sleepers()
    (tmp_path / "mended").touch()
    assert "runs again" in product.cli("recheck", run.id).stdout
    until(lambda: not run.wait()["stalled"] or not run.steer("recheck"))  # a busy machine may be silent for as long
    assert ended(run)["path"] == ["quiet", "noisy", "told"]
    assert "cut off (over budget)" in run.briefs("told")[0]


def test_an_agent_that_runs_on_is_interrupted_before_its_check(own_product, project):
    own_product.configure({"clocks": {"overrun": 0.3}})
    run = own_product.start(chain(step("dev", BUSY, check="true")), project)
    briefed(run, "dev")
    complete(run, "dev")

    ended(run)
    kinds = [entry["kind"] for entry in run.timeline()]
    assert kinds.index("interrupted") < kinds.index("checking")


def test_checks_can_be_tried_before_a_run(own_product, project):
    project_settings(project, 'setup = "touch installed"')
    steps = [
        step("apart", ownWorktree=True, check='test -e installed && test "$PORT" = "$TEAMRUN_PORT_FIRST"'),
        step("wrong", check='echo "bad $KEY"; exit 1', env={"KEY": "${VAULT}"}),
        step("stuck", check={"command": "sleep 600", "silenceSeconds": 0.3}),
    ]
    save_team(project, chain(*steps))
    tried = own_product.json("teams", "check", "ours", "--run", cwd=project, env={"VAULT": "made-up-key"}, code=1)

    assert [each["outcome"] for each in tried["checks"]] == ["passed", "passed", "failed", "cut off (no output)"]
    assert tried["checks"][2]["tail"] == "bad ***********"
    assert tried["checks"][3]["longestSilenceSeconds"] > 0
    assert not own_product.processes()
    assert not list(project.rglob("installed"))


def test_a_check_that_a_person_overrules_is_ended_for_good(product, project, tmp_path):
    check = f"echo ran >> {tmp_path}/runs; sleep 600"
    run = product.start(chain(step("dev", check=check), step("qa")), project)
    until(run.sleepers)
    run.steer("handoff", to="qa")

    ended(run)
    until(lambda: not run.sleepers())
    run.steer("finish")
    assert (tmp_path / "runs").read_text() == "ran\n"
