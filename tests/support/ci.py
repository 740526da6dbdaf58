"""A CI job's machine: an empty HOME, a checkout, and no terminal."""

import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from teamrun.host.sandbox import runtime
from tests.support import repositories
from tests.support.product import PATIENCE, TEAMRUN, new_project, temporal_binary


class Runner:
    def __init__(self, folder, env=None):
        self.home, self.summary, self.project = folder / "home", folder / "summary.md", new_project(folder / "project")
        repositories.commit(self.project, {".gitignore": "ready\n"})
        repositories.git(self.project, "config", "--remove-section", "user")
        self.home.mkdir()
        self._temporary = tempfile.TemporaryDirectory(dir="/tmp")  # sockets go there, whose paths must be short
        self.env = {
            "HOME": str(self.home),
            "PATH": "/usr/bin:/bin",
            "TMPDIR": self._temporary.name,
            "CI": "true",
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "TEAMRUN_TEMPORAL_BINARY": str(temporal_binary()),
            runtime.FOLDER_VARIABLE: str(runtime.folder()),
            **(env or {}),
        }

    def start(self, *arguments):
        return self.spawn(TEAMRUN, "run", *arguments, "--ci")

    def spawn(self, *command):
        return subprocess.Popen(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def end(self, job, code):
        """The job, once it has ended with that code and left nothing."""
        try:
            stdout, stderr = job.communicate(timeout=PATIENCE)
        finally:
            job.kill()
        assert (job.returncode, "Traceback" in stderr) == (code, False), stdout + stderr
        assert self.leftovers() == []
        return subprocess.CompletedProcess(job.args, code, stdout, stderr)

    def run(self, *arguments, code=0):
        return self.end(self.start(*arguments), code)

    def result(self, name):
        return (self.project / "teamrun-results" / name).read_text(errors="replace")

    def leftovers(self):
        found = list(Path(self._temporary.name).glob("teamrun-ci-*"))
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("GITHUB_STEP_SUMMARY") == str(self.summary):
                    found.append(process.cmdline())
        return found
