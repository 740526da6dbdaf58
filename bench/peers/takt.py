"""TAKT starts `claude -p --resume` for each step, and has no server.

Its usual rules cost one more CLI and one more model call after each step that branches, to judge the answer. This
workflow is spared that: QA gives a structured verdict, which TAKT routes on by itself. It is spared git too.
"""

import json
import subprocess

from bench.handoff import CYCLES, VISITS, brief
from bench.peers.programs import TAKT_BIN
from bench.peers.rig import Turn
from tests.support.playbook import say
from tests.support.product import PATIENCE
from tests.support.scripted_model import Call, Tool

VERDICT = {"type": "object", "properties": {"passed": {"type": "boolean"}}, "required": ["passed"]}
DEV = {"name": "dev", "edit": True, "required_permission_mode": "edit", "rules": [{"when": "true", "next": "qa"}]}
QA = {
    "name": "qa",
    "edit": False,
    "structured_output": {"schema_ref": "verdict"},
    "rules": [{"when": "structured.qa.passed == true", "next": "COMPLETE"}, {"when": "true", "next": "dev"}],
}
WORKFLOW = {
    "name": "dev-and-qa",
    "initial_step": "dev",
    "max_steps": len(VISITS),
    "steps": [step | {"instruction": brief(step["name"], "{step_iteration}")} for step in (DEV, QA)],
}
FILES = {
    "config.yaml": {"provider": "claude", "language": "en"},
    "schemas/verdict.json": VERDICT,
    "workflows/dev-and-qa.yaml": WORKFLOW,
}


def _last(step, cycle):
    return say() if step == "dev" else lambda _: Call(Tool("StructuredOutput"), {"passed": cycle == CYCLES})


def turn(rig, **_):
    for name, content in FILES.items():
        path = rig.home / ".takt" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
    job = rig.play(_last)
    command = [TAKT_BIN / "takt", "--pipeline", "--skip-git", "--quiet", "--workflow=dev-and-qa", "--task=a task"]
    env = rig.env | {"NO_UPDATE_NOTIFIER": "1"}
    done = subprocess.run(command, cwd=rig.project, env=env, capture_output=True, timeout=PATIENCE, check=False)
    assert not done.returncode, done
    return Turn(job.gaps, cold_start=[job.first_request_at - job.began])
