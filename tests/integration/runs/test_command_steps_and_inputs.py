"""Command steps and inputs, from every place that starts a run."""

from tests.support.product import Run, chain, step, team
from tests.support.runs import changed, ended, save_team, stall

HOSTILE = "$(touch injected) {{task}} '"
INPUTS = {"area": {"description": "Where to work"}, "top-n": {"default": 3}}


def test_a_command_gets_inputs_as_variables_and_what_it_writes_is_the_runs_work(product, project):
    run_it = (
        'echo "$TEAMRUN_INPUT_AREA|$TEAMRUN_INPUT_TOP_N|$TEAMRUN_INPUT_OTHER" >> docs.txt; echo "made $KEY"; test -e ok'
    )
    nodes = [
        step("dev", {"summary": "The developer has changed nothing at all, so far."}),
        {"id": "docs", "kind": "command", "run": run_it, "env": {"KEY": "${VAULT}"}},
        step("qa", instructions="Look at {{inputs.area}}.", readOnly=True),
        {"id": "ask", "kind": "wait", "question": "Ship the top {{inputs.top-n}}?"},
    ]
    save_team(project, chain(*nodes, inputs=INPUTS))
    shell = {"cwd": project, "env": {"VAULT": "made-up-key", "TEAMRUN_INPUT_OTHER": "of another run"}}
    assert (
        "needs the input area (Where to work). Give --input area=" in product.cli("run", "ours", **shell, code=2).stderr
    )
    assert "Did you mean 'area'?" in product.cli("run", "ours", "--input", "aera=x", **shell, code=2).stderr
    run = Run(product, product.json("run", "ours", "--input", f"area={HOSTILE}", "--detach", **shell)["id"])

    assert stall(run)["reason"] == "command-failed"
    (project / "ok").touch()
    run.steer("resume")
    assert run.wait()["question"]["text"] == "Ship the top 3?"
    run.steer("answer", text="yes")
    assert (ended(run)["outcome"], run.get()["path"]) == ("passed", ["dev", "docs", "qa", "ask"])
    assert (project / "docs.txt").read_text() == f"{HOSTILE}|3|\n" * 2
    assert changed(run) == changed(run, step="docs") == ["A docs.txt"]
    (brief,) = run.briefs("qa")
    assert all(text in brief for text in (f"Look at {HOSTILE}.", "made ***********", "changed nothing at all"))
    for action, fields in (("again", {}), ("fork", {"step": "docs"})):
        assert run.steer(action, env=product.env | shell["env"], **fields)["inputs"] == {"area": HOSTILE, "top-n": "3"}


def test_tickets_triggers_and_rehearsals_give_inputs(product, project):
    edges = [("start", "try"), ("try", "try", {"checkPassed": False}), ("try", "end", {"checkPassed": True})]
    save_team(project, team([{"id": "try", "kind": "command", "run": "touch ../ran"}], edges, inputs=INPUTS))
    outcomes = ["--outcome", "try:checkPassed=false", "--outcome", "try:checkPassed=true"]
    assert product.json("teams", "rehearse", "ours", *outcomes, cwd=project)["path"] == ["try", "try"]

    ticket = product.json("tickets", "add", "Tidy", "--team", "ours", "--input", "area=api", cwd=project)["id"]
    started = product.http.post(f"/api/tickets/{ticket}/start", json={"inputs": {"top-n": 5}, "env": product.env})
    assert started.json()["inputs"] == {"area": "api", "top-n": "5"}
    trigger = {"name": "hook", "team": "ours", "webhook": "github"}
    where = {"project": str(project)}
    assert "needs the input area" in product.http.post("/api/triggers", params=where, json=trigger).text
    product.http.post("/api/triggers", params=where, json=trigger | {"inputs": {"area": "ui"}})
    assert Run(product, product.json("triggers", "fire", "hook")["run"]).get()["inputs"]["area"] == "ui"
