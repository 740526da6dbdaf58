"""Claude Code's own agent teams: a lead starts Dev and QA inside its one process, and they message each other.

Nothing stands between two steps but a mailbox file, which the receiver polls. The model, not a graph, routes the work.
"""

import threading
from contextlib import closing, suppress

from ptyprocess import PtyProcess

from bench.handoff import VISITS, brief
from bench.peers.rig import NEXT_VISIT, Turn
from tests.support import real_clis
from tests.support.playbook import say
from tests.support.scripted_model import Call, Text, Tool

TASK = "Lead a team of Dev and QA."
FIRST_WORDS = {"qa": "Wait for Dev.", "dev": brief(*VISITS[0])}


def _last(step, cycle):
    if following := NEXT_VISIT.get((step, cycle)):
        return lambda _: Call(
            Tool("SendMessage"), {"to": following[0], "summary": "Your turn", "message": brief(*following)}
        )
    return say()


def _drain(terminal):
    with suppress(EOFError, OSError, ValueError):
        while True:
            terminal.read(65536)


def turn(rig, **_):
    job = rig.play(_last)
    spawns = (
        Call(Tool("Agent"), {"name": name, "description": name, "prompt": words, "subagent_type": "general-purpose"})
        for name, words in FIRST_WORDS.items()
    )
    lead_asked_at = []

    def script(request):
        if request.tools and TASK in str(request.body["messages"][0]):
            lead_asked_at.append(request.at)
            return next(spawns, Text("ok"))
        return job(request)

    rig.product.model.script = script
    command = [str(real_clis.BIN / "claude"), "--teammate-mode=in-process", "--permission-mode=acceptEdits", TASK]
    env = rig.env | {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
    terminal = PtyProcess.spawn(command, cwd=rig.project, env=env, dimensions=(40, 120))
    with closing(terminal):
        threading.Thread(target=_drain, args=(terminal,), daemon=True).start()
        try:
            job.wait()
        finally:
            terminal.terminate(force=True)
    return Turn(job.gaps, cold_start=[lead_asked_at[0] - job.began])
