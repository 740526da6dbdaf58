"""The floor under a hand-off: Claude Code as teamrun launches it, with tools that answer at once and no teamrun."""

import json
import queue
import signal
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from ptyprocess import PtyProcess

from teamrun.agents.claude import Claude
from teamrun.agents.paste import paste_and_enter
from teamrun.agents.provider import TOKEN_VARIABLE, LaunchRequest
from teamrun.api.mcp import ENDS_THE_TURN, offered
from teamrun.domain.console import COLUMNS, ROWS
from teamrun.domain.team import Mode
from teamrun.host.terminal import Scanner
from tests.support.playbook import complete
from tests.support.product import PATIENCE
from tests.support.scripted_model import Text

BRIEF = "Do your part, of which this is one line in a brief of the usual length.\n" * 14
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "stand-in", "version": "1"},
    },
    "tools/list": {
        "tools": [tool.model_dump(by_alias=True, exclude_none=True) for tool in offered(Mode.TEAM).values()]
    },
    "tools/call": {"content": [{"type": "text", "text": "Accepted."}], "_meta": ENDS_THE_TURN},
}


class _Tools(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, 2**16

    def do_POST(self):
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if call.get("method") == "tools/call":
            self.server.called_at = time.monotonic()
        result = RESULTS.get(call.get("method"))
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        body = json.dumps({"jsonrpc": "2.0", "id": call["id"], **outcome}).encode() if "id" in call else b""
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Console:
    def __init__(self, argv, project, env):
        self._states = queue.Queue()
        self._process = PtyProcess.spawn(["/usr/bin/env", *argv], cwd=project, env=env, dimensions=(ROWS, COLUMNS))
        threading.Thread(target=self._read, daemon=True).start()

    def paste(self):
        self._process.write(paste_and_enter(BRIEF).encode())

    def await_rest(self):
        while self._states.get(timeout=PATIENCE) not in {"idle", "done"}:
            pass

    def end(self):
        self._process.kill(signal.SIGTERM)
        self._process.wait()

    def _read(self):
        scanner = Scanner()
        with suppress(EOFError, OSError, ValueError):
            while scanned := scanner.feed(self._process.read(2**16)):
                self._process.write(scanned.answers)
                for report in scanned.reports:
                    self._states.put(report.get("state"))


@contextmanager
def _launch(product, project):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Tools) as tools, tempfile.TemporaryDirectory() as scratch:
        threading.Thread(target=tools.serve_forever, daemon=True).start()
        request = LaunchRequest(
            workspace=project,
            repository=project,
            git_folders=(project / ".git",),
            scratch=Path(scratch),
            private=Path(scratch, "private"),
            env=product.env | {TOKEN_VARIABLE: "made-up"},
            mcp_url=f"http://127.0.0.1:{tools.server_port}/mcp",
            hook_command="cat > /dev/null",
        )
        try:
            yield Claude().launch(request), tools
        finally:
            tools.shutdown()


def time_parts(product, project, thought):
    """Seconds for each thing that Claude Code must do in a hand-off, by name."""
    asked, replied, conversation, parts = queue.Queue(), [], uuid.uuid4(), {}

    def answer(request):
        if not request.tools:  # it asks for a title
            return Text("ok")
        asked.put(request.at)
        time.sleep(thought)
        replied.append(time.monotonic())
        return complete()(request)

    def prompt(console):
        began = time.monotonic()
        console.paste()
        return asked.get(timeout=PATIENCE) - began

    product.model.script = answer
    with _launch(product, project) as (launch, tools):
        console = _Console([*launch.argv, f"--session-id={conversation}"], project, launch.env)
        console.await_rest()
        for name, rest in (("first prompt", thought), ("prompt at once", 0), ("prompt after a rest", thought)):
            time.sleep(rest)
            parts[name] = prompt(console)
            console.await_rest()
            parts |= {"call": tools.called_at - replied[-1], "end of turn": time.monotonic() - tools.called_at}
        began = time.monotonic()
        console.end()
        parts["exit"], began = time.monotonic() - began, time.monotonic()
        console = _Console([*launch.argv, f"--resume={conversation}"], project, launch.env)
        console.await_rest()
        parts["start"] = time.monotonic() - began + prompt(console)
        console.end()
    began = time.monotonic()
    plain = ["claude", "--permission-mode=acceptEdits", f"--resume={conversation}", BRIEF]
    console = _Console(plain, project, product.env)
    parts["plain start"] = asked.get(timeout=PATIENCE) - began
    console.end()
    return parts
