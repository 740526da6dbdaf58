"""Where one user's teamrun keeps its files. Commands import this, so it stays light."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

# A home may lie inside a repository, whose checkpoints and commits must never take its keys.
_IGNORED = "/.gitignore\n/private/\n/logs/\n/runs/\n/scratch/\n"


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> "Home":
        named = os.environ.get("TEAMRUN_HOME")
        return cls(Path(named).expanduser().resolve() if named else platformdirs.user_data_path("teamrun"))

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root.chmod(0o700)
        self.private.mkdir(mode=0o700, exist_ok=True)
        self.logs.mkdir(exist_ok=True)
        if not (ignored := self.root / ".gitignore").exists():
            ignored.write_text(_IGNORED)

    @property
    def settings(self) -> Path:
        return self.root / "settings.toml"

    @property
    def teams(self) -> Path:
        return self.root / "teams"

    @property
    def skills(self) -> Path:
        return self.root / "skills"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def private(self) -> Path:
        """Keys, databases and sockets: agents' sandboxes may not read it."""
        return self.root / "private"

    @property
    def history(self) -> Path:
        return self.private / "history.db"

    @property
    def digest_mark(self) -> Path:
        """The time up to which the digest has been read."""
        return self.private / "digest-read"

    @property
    def temporary(self) -> Path:
        """The service's temporary files."""
        return self.private / "temporary"

    @property
    def sandboxes(self) -> Path:
        """A folder for each sandbox that the host has started."""
        return self.private / "sandboxes"

    @property
    def scratch(self) -> Path:
        return self.root / "scratch"

    def run_folder(self, run: str) -> Path:
        """Check logs and console recordings, kept after the run."""
        return self.root / "runs" / run

    def check_logs(self, run: str) -> Path:
        return self.run_folder(run) / "checks"

    def recording(self, run: str, agent: str) -> Path:
        return self.run_folder(run) / "consoles" / f"{agent}.log"

    def run_scratch(self, run: str) -> Path:
        """What a run needs only while it is open."""
        return self.scratch / run

    def agent_scratch(self, run: str, agent: str) -> Path:
        return self.run_scratch(run) / agent
