"""AWS's cli-agent-orchestrator keeps each agent in tmux, and its server pastes their messages in.

This is its fastest way: both agents stay open, send to each other with no supervisor between, and eager delivery is on.
(Its `handoff` tool and its workflows start a CLI for each step.) It waits two seconds between a paste and its Enter.
"""

import json
import os
import subprocess
import time
from contextlib import contextmanager

import httpx2
import psutil

from bench.handoff import VISITS, brief
from bench.peers.programs import CAO_BIN
from bench.peers.rig import NEXT_VISIT, Turn, idle
from teamrun.host.listener import reserve_port
from tests.support.playbook import say
from tests.support.product import PATIENCE, of_the_living, until
from tests.support.scripted_model import Call, Tool

PORT = reserve_port()
PROFILE = {
    "name": "member",
    "description": "Dev or QA",
    "provider": "claude_code",
    "allowedTools": ["*"],
    "permissionMode": "acceptEdits",
    "mcpServers": {"cao-mcp-server": {"type": "stdio", "command": "cao-mcp-server", "args": [], "alwaysLoad": True}},
}
TOOLS = "mcp__cao-mcp-server"


def _environment(rig):
    return rig.env | {
        "PATH": f"{CAO_BIN}{os.pathsep}{rig.env['PATH']}",
        "TMUX_TMPDIR": rig.env["TMPDIR"],  # a tmux server of its own
        "CAO_API_PORT": str(PORT),
        "CAO_EAGER_INBOX_DELIVERY": "true",
    }


def _run(rig, *command):
    done = subprocess.run(
        command, cwd=rig.project, env=_environment(rig), capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert not done.returncode, done
    return done.stdout


def _prepare(rig):
    """CAO unsets CLAUDE* in each window, and tmux starts a login shell there, so these go where they are read."""
    env = {name: value for name, value in rig.env.items() if name.startswith("CLAUDE")}
    (rig.home / ".claude").mkdir(exist_ok=True)
    (rig.home / ".claude/settings.json").write_text(json.dumps({"env": env, "permissions": {"allow": [TOOLS]}}))
    (rig.home / ".tmux.conf").write_text("set -g default-command 'bash --norc'\n")
    profile = rig.home / "member.md"
    if not profile.exists():
        profile.write_text(f"---\n{json.dumps(PROFILE)}\n---\nYou are Dev or QA.\n")
        _run(rig, "cao", "install", profile)


def _get(path):
    return httpx2.get(f"http://127.0.0.1:{PORT}{path}", timeout=PATIENCE, trust_env=False).json()


def _listens(server):
    assert server.poll() is None, "cao-server has ended"
    return any(each.status == psutil.CONN_LISTEN for each in server.net_connections())


@contextmanager
def _server(rig):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with psutil.Popen(["cao-server"], cwd=rig.home, env=_environment(rig), **quiet) as server:
        try:
            until(lambda: _listens(server), "cao-server")
            yield server
        finally:
            server.kill()
            subprocess.run(["tmux", "kill-server"], env=_environment(rig), check=False, **quiet)


def _own_processes(rig, server):
    """The server, tmux and each agent's tool server: all but the agents and their shells."""
    tmux = psutil.Process(int(_run(rig, "tmux", "display-message", "-p", "#{pid}")))
    family = [server, *server.children(recursive=True), tmux, *tmux.children(recursive=True)]
    return [each for each in family if of_the_living([each], "name") not in ([], ["claude"], ["bash"])]


def turn(rig, *, with_idle):
    _prepare(rig)
    qa, asked_at = [], []

    def last(step, cycle):
        def send(_):
            receiver = {"receiver_id": qa[0]} if step == "dev" else {}  # without one, it goes to whoever assigned
            return Call(Tool(f"{TOOLS}__send_message"), {"message": brief(*following), **receiver})

        return send if (following := NEXT_VISIT.get((step, cycle))) else say()

    def script(request):
        """Dev first opens QA, and thinks until that is done, so that no hand-off holds a start."""
        if request.tools and not qa and "terminal_id" not in (request.tool_result or ""):
            asked_at.append(request.at)
            if not request.find_tool(f"{TOOLS}__assign"):  # a search waits for a server that is still connecting
                return Call(Tool("ToolSearch"), {"query": f"select:{TOOLS}__assign", "max_results": 1})
            return Call(Tool(f"{TOOLS}__assign"), {"agent_profile": "member", "message": "Wait for Dev."})
        if request.tool_result and not qa:
            qa.append(json.loads(request.tool_result)["terminal_id"])
            until(lambda: _get(f"/terminals/{qa[0]}")["status"] == "completed", "QA to be open")
        return job(request)

    job = rig.play(last)
    rig.product.model.script = script
    with _server(rig) as server:
        launched_at = time.monotonic()
        _run(rig, "cao", "launch", "--agents=member", "--headless", "--async", "--auto-approve", brief(*VISITS[0]))
        job.wait()
        at_rest = idle(lambda: _own_processes(rig, server)) if with_idle else {}
    return Turn(job.gaps, [asked_at[0] - launched_at], [asked_at[0] - job.began], **at_rest)
