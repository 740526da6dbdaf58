"""Making one call through one surface, and keeping what it cost."""

import re
import resource
import statistics
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import psutil

from tests.integration.management.conftest import tools_in

REPEATS = 3
NOISE_MS = 30
"""The system counts CPU in ticks, so less than this counts as this much."""


@dataclass(frozen=True)
class Timing:
    subject: str
    """What was timed, as the inventory names it."""
    linear: bool
    """Whether the subject's job grows with the home."""
    ms: float
    cpu_ms: float

    def growth_from(self, usual):
        return max(self.cpu_ms, NOISE_MS) / max(usual.cpu_ms, NOISE_MS)


def _cpu_of_commands():
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    return commands.ru_utime + commands.ru_stime


class Stopwatch:
    """`note` tells two uses of one subject apart. `repeats` is for what changes nothing."""

    def __init__(self, home):
        self.timings = {}
        self._home, self._product, self._http = home, home.product, home.product.http
        self._meters, self._tools = [_cpu_of_commands], None

    @contextmanager
    def serving(self):
        """Keeps `teamrun mcp` up, and counts its CPU and the service's."""
        before = set(psutil.Process().children())
        with ExitStack() as stack:
            server = tools_in(self._home.project, self._product.env)
            self._tools = self.time("teamrun mcp", lambda: stack.enter_context(server))
            servers = [psutil.Process(self._product.pid("service")), *set(psutil.Process().children()) - before]
            with self.counting(lambda: sum(sum(each.cpu_times()[:4]) for each in servers)):
                yield

    @contextmanager
    def counting(self, cpu_seconds):
        self._meters.append(cpu_seconds)
        try:
            yield
        finally:
            self._meters.remove(cpu_seconds)

    def _cpu_seconds(self):
        return sum(meter() for meter in self._meters)

    def time(self, subject, call, note="", repeats=1, *, linear=False):
        costs = []
        for _ in range(repeats):
            cpu, began = self._cpu_seconds(), time.monotonic()
            answer = call()
            costs.append((1000 * (time.monotonic() - began), 1000 * (self._cpu_seconds() - cpu)))
        ms, cpu_ms = map(statistics.median, zip(*costs, strict=True))
        self.timings[f"{subject} {note}".strip()] = Timing(subject, linear, ms, cpu_ms)
        return answer

    def command(self, name, *arguments, code=0, env=None, cwd=None, **how):
        """Returns what it printed."""

        def call():
            folder = cwd or self._home.project
            return self._product.cli(*name.split(), *arguments, cwd=folder, code=code, env=env).stdout

        return self.time(f"teamrun {name}", call, **how)

    def route(self, subject, *parts, body=None, query=None, client=None, headers=None, **how):
        """`parts` fill the path. The project is always named. A `body` of bytes is sent as it is."""
        method, template = subject.split()
        path = re.sub(r"\{\w+\}", "{}", template).format(*parts)
        options = {"params": {"project": str(self._home.project)} | (query or {}), "headers": headers}
        options["content" if isinstance(body, bytes) else "json"] = body
        if template.startswith("/api/runs/"):
            options["params"] = query
        how.setdefault("repeats", REPEATS if method == "GET" else 1)
        response = self.time(subject, lambda: (client or self._http).request(method, path, **options), **how)
        assert response.is_success, f"{subject}: {response.text}"
        return response.json() if response.headers["content-type"] == "application/json" else response.text

    def tool(self, name, arguments=None, **how):
        return self.time(name, lambda: self._tools(name, **arguments or {}), **how)

    def agent_tool(self, token, name, arguments=None, **how):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        body["params"] = {"name": name, "arguments": arguments or {}}
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        response = self.time(name, lambda: self._http.post("/mcp", json=body, headers=headers), **how)
        assert not response.json()["result"].get("isError"), f"{name}: {response.text}"
