"""The one way to run a command under a policy."""

import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from teamrun.domain.sandbox import Policy, Refusal
from teamrun.host.sandbox import reservations, runtime
from teamrun.host.sandbox.protocol import REPORTS, SPEC

# These would load code into the supervisor, which runs unconfined.
_LOADER_PREFIXES = ("LD_", "DYLD_", "GCONV_PATH", "OPENSSL_")


def clear_away(folder: Path) -> None:
    """A sandbox's folder, and whatever its supervisor was killed too soon to remove."""
    with suppress(OSError, ValueError):
        reservations.clear(json.loads((folder / SPEC).read_bytes())["policy"])
    shutil.rmtree(folder, ignore_errors=True)


class Sandbox:
    """`folder` is made for it and removed with it, and must lie where no sandbox can write."""

    def __init__(self, policy: Policy, folder: Path, runtime_folder: Path | None = None) -> None:
        self.policy = policy
        self.folder = folder
        self._runtime = runtime_folder or runtime.folder()
        folder.mkdir(mode=0o700, parents=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        clear_away(self.folder)

    def command(self, argv: Sequence[str], env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        """What to start in place of `argv` and `env`, as often as wanted. Arguments and variables may be added.

        The command keeps the folder, the three streams and the exit code. A signal's is 128 more than its number.
        """
        held = {name: value for name, value in env.items() if name.startswith(_LOADER_PREFIXES)}
        policy = self.policy.model_dump() | {"variables": held | self.policy.variables}
        (self.folder / SPEC).write_text(json.dumps({"runtime": str(self._runtime), "policy": policy}))
        supervisor = [sys.executable, "-I", "-m", "teamrun.host.sandbox.supervisor", str(self.folder)]
        return [*supervisor, *argv], {name: value for name, value in env.items() if name not in held}

    @property
    def started(self) -> bool:
        """Once it has ended: whether the command ran at all. If not, its output says why."""
        return any("started" in report for report in self._reports())

    @property
    def refusals(self) -> list[Refusal]:
        """The hosts and ports that it has been refused."""
        return list(dict.fromkeys(Refusal(**report["refused"]) for report in self._reports() if "refused" in report))

    def _reports(self) -> list[dict[str, dict[str, str]]]:
        file = self.folder / REPORTS
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.is_file() else []
