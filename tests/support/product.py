"""teamrun as a user has it: a home of its own, driven through the command line and the API."""

import json
import os
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import tomlkit

from teamrun.host import control
from teamrun.host.sandbox import runtime
from teamrun.service.temporal import embedded
from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from tests.support import repositories

TEAMRUN = Path(sys.executable).with_name("teamrun")
PATIENCE = 90


def temporal_binary():
    return embedded.binary(Home(Path("/nonexistent")), {})


def until(condition, what="the condition", patience=PATIENCE):
    """The condition's first true value. A long wait asks less often, to leave the CPU to what it waits for."""
    deadline, pause = time.monotonic() + patience, 0.05
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.1, 0.25)
    return value


def of_the_living(processes, method):
    """`method` of each process, less those that have ended since they were listed."""
    answers = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            answers.append(getattr(process, method)())
    return answers


def step(name, *outcomes, **fields):
    """A scripted step, with one outcome for each cycle."""
    return {"id": name, "provider": "scripted", "script": list(outcomes), **fields}


def team(nodes, edges, **settings):
    """Edges are (from, to) or (from, to, when). `start` and `end` are added."""
    return {
        "name": "Test team",
        "nodes": [{"id": "start", "kind": "start"}, *nodes, {"id": "end", "kind": "end"}],
        "edges": [dict(zip(("from", "to", "when"), edge, strict=False)) for edge in edges],
        **settings,
    }


def chain(*nodes, **settings):
    names = ["start", *(node["id"] for node in nodes), "end"]
    return team(nodes, zip(names, names[1:], strict=False), **settings)  # noqa: RUF007


def new_project(folder):
    root = repositories.initialize(folder)
    repositories.commit(root, {"app.txt": "one\n"}, "Start")
    return root


class Product:
    """Use it in a `with` block, which stops every process of its home.

    Its user has chosen to go without the sandbox, unless `sandbox` is true.
    """

    def __init__(self, folder, settings=None, env=None, *, sandbox=False):
        self.sandbox = sandbox
        self.folder, self.program = Path(folder), TEAMRUN
        self.home = Home(self.folder / "teamrun")
        self.home.create()
        self.logs = self.folder / "scripted-logs"
        self.logs.mkdir(exist_ok=True)
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.folder),
            "LANG": "C.UTF-8",
            "TEAMRUN_HOME": str(self.home.root),
            "TEAMRUN_TEMPORAL_BINARY": str(temporal_binary()),
            runtime.FOLDER_VARIABLE: str(runtime.folder()),
            "TEAMRUN_SCRIPTED_LOGS": str(self.logs),
            "GOGC": os.environ.get("GOGC", ""),
            **(env or {}),
        }
        self.configure(settings or {})
        self._http = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cli("stop", cwd=self.folder)
        for name in ("host", "service"):
            log = self.home.logs / f"{name}.log"
            assert "Traceback" not in (text := log.read_text() if log.exists() else ""), text[-6000:]

    def configure(self, settings):
        if not self.sandbox:
            settings = settings | {"sandbox": {"enabled": False} | settings.get("sandbox", {})}
        write_atomically(self.home.settings, tomlkit.dumps(settings))

    def cli(self, *arguments, cwd=None, env=None, code=0, stdin=None):
        """Runs a command and returns it done. `code=None` takes any exit code."""
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=cwd or self.folder,
            env=self.env | (env or {}),
            input=stdin or "",
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
            check=False,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert code in {None, done.returncode}, (
            f"{arguments} exited with {done.returncode}:\n{done.stdout}\n{done.stderr}"
        )
        return done

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    @property
    def http(self):
        status = control.ask(self.home, "status")
        if not (self._http and status and self._http.base_url == status["url"]):  # a new host may have moved
            login = self.json("token")
            headers = {"Authorization": f"Bearer {login['token']}"}
            limits = httpx2.Limits(max_keepalive_connections=0)  # a kept connection would not outlive a kill
            self._http = httpx2.Client(
                base_url=login["url"], headers=headers, timeout=PATIENCE, trust_env=False, limits=limits
            )
        return self._http

    def get(self, path, **query):
        response = self.http.get(path, params=query)
        assert response.is_success, response.text
        return response.json()

    def start(self, definition, project, task="do the thing", env=None, **launch):
        """Starts a team, given by name or as data, and returns its run."""
        if not isinstance(definition, str):
            path = self.folder / f"team-{uuid.uuid4().hex[:8]}.json"
            path.write_text(json.dumps(definition))
            definition = str(path)
        body = {"team": definition, "folder": str(project), "task": task, "env": self.env | (env or {}), **launch}
        response = self.http.post("/api/runs", json=body)
        assert response.is_success, response.text
        return Run(self, response.json()["id"], definition)

    def dismiss_all(self):
        for run in self.get("/api/runs"):
            self.http.post(f"/api/runs/{run['id']}/dismiss")

    def reset(self):
        """Leaves nothing that a later test could see or be disturbed by, even after a test that failed."""
        self.configure({})
        self.http.put("/api/remote", json={})
        for path in ("/api/triggers", "/api/devices"):
            for each in self.get(path):
                self.http.delete(f"{path}/{each['id']}")
        self.dismiss_all()
        for newest in self.get("/api/notifications", limit=1):
            self.http.post("/api/notifications/read", json={"upTo": newest["id"]})

    def files(self):
        """The bytes of every file in the home. The service may remove some while they are read."""
        found = {}
        for folder, _, names in os.walk(self.home.root):
            for path in filter(Path.is_file, (Path(folder, name) for name in names)):
                with suppress(FileNotFoundError):
                    found[path] = path.read_bytes()
        return found

    def pid(self, name):
        """Of the host, the service or temporal."""
        return control.ask(self.home, "status")["pids"][name]

    def processes(self, run=None):
        """Every live process that this home started, or only a run's agents and commands with their children."""
        found = []
        for process in psutil.process_iter():
            try:
                env = process.environ()
                ours = env.get("TEAMRUN_HOME") == str(self.home.root) and process.pid != os.getpid()
                if ours and process.status() != psutil.STATUS_ZOMBIE and (not run or env.get("TEAMRUN_RUN") == run):
                    found.append(process)
            except psutil.Error:
                continue
        return found


class Run:
    def __init__(self, product, run_id, team_file=None):
        self.product, self.id, self.team_file = product, run_id, team_file

    def get(self, part="", **query):
        return self.product.get(f"/api/runs/{self.id}/{part}".rstrip("/"), **query)

    def until(self, condition):
        """The run, once the condition holds of it."""
        deadline, version = time.monotonic() + PATIENCE, ""
        while True:
            changes = self.get("changes", after=2**53, version=version, wait=5)
            if condition(changes["run"]):
                return changes["run"]
            version = changes["version"]
            assert time.monotonic() < deadline, f"Gave up on {changes['run']}\n{self.story()}"

    def wait(self):
        return self.until(lambda run: not run["moving"])

    def steer(self, action, **fields):
        response = self.product.http.post(f"/api/runs/{self.id}/{action}", json=fields)
        assert response.is_success, f"{response.text}\n{self.story()}"
        return response.json()

    def refusal(self, action, **fields):
        response = self.product.http.post(f"/api/runs/{self.id}/{action}", json=fields)
        assert response.is_client_error, response.text
        return response.json()["error"]

    def timeline(self, kind=None):
        entries = []
        while page := self.get("timeline", after=entries[-1]["id"] if entries else 0):
            entries += page
        return [entry for entry in entries if kind in {None, entry["kind"]}]

    def story(self):
        return "\n".join(f"{each['at'][11:23]} {each['text']} {each['detail']}" for each in self.timeline()[-60:])

    def acts(self, did=None, step=None):
        """From its scripted agents' own logs: `hear`, `work`, `call N`, `reply`, `complete`, `refused`."""
        files = self.product.logs.glob(f"{self.id}-*.jsonl")
        acts = [
            json.loads(line) | {"conversation": file.stem}
            for file in files
            for line in file.read_text().split("\n")[:-1]  # the last may be half written
        ]
        wanted = (act for act in acts if did in {None, act["did"]} and step in {None, act["step"]})
        return sorted(wanted, key=lambda act: act["at"])

    def heard(self, containing=""):
        return [act["text"] for act in self.acts("hear") if containing in act["text"]]

    def briefs(self, step):
        return self.heard(f"(step {step}, cycle ")

    def processes(self):
        return self.product.processes(self.id)

    def sleepers(self):
        """How many `sleep` commands it has running."""
        return of_the_living(self.processes(), "name").count("sleep")
