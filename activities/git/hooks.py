"""Runs the user's hooks apart from the git command that they guard, so that they can be confined while it is not."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from teamrun.activities.git.exposure import Confine
from teamrun.activities.git.processes import Outcome, run_to_end
from teamrun.activities.git.repository import REDIRECTING_VARIABLES, Repository
from teamrun.domain.allowances import askable
from teamrun.domain.sandbox import Additions


@dataclass(frozen=True)
class Hooks:
    repository: Repository
    env: Mapping[str, str]
    confine: Confine | None
    variables: Mapping[str, str] = field(default_factory=dict)
    """Those that git would set for them."""
    writable: Sequence[Path] = ()

    def run(self, name: str, *arguments: str, feed: Path | None = None) -> Outcome:
        """A hook that does not exist has passed. One that exists and cannot be reached from the sandbox has failed."""
        file, is_in_settings = self._find(name)
        if not (is_in_settings or os.access(file, os.X_OK)):
            return Outcome(0, b"", "")
        command = ["git", "hook", "run", *([f"--to-stdin={feed}"] if feed else []), name, "--", *arguments]
        if feed and not is_in_settings:  # before 2.40, `git hook run` gives a hook no input
            command = ["/bin/sh", "-c", '"$@" <"$0"', str(feed), str(file), *arguments]
        command = ["/usr/bin/env", *(f"{name}={value}" for name, value in self.variables.items()), *command]
        root = self.repository.root
        if not self.confine:
            return run_to_end(root, command, {k: v for k, v in self.env.items() if k not in REDIRECTING_VARIABLES})
        additions = Additions(writable=list(map(str, self.writable)), readable=self._in_users_checkout(file))
        with self.confine(command, root, additions) as confined:
            outcome = run_to_end(root, confined.argv, confined.env)
            refused = [(each.kind, each.what) for each in confined.refusals()] if outcome.status else []
        if names := askable(refused):
            remedy = f"The sandbox refused it something. `teamrun allow {shlex.join(names)}` would let it through."
            return replace(outcome, complaint=f"{outcome.complaint}\n{remedy}".strip())
        return outcome

    def _in_users_checkout(self, hook: Path) -> list[str]:
        """That is hidden from a worktree, whose hooks may still be links into it."""
        real, checkouts = hook.resolve(), self.repository.users_checkouts
        if hook.is_relative_to(self.repository.root) or not any(map(real.is_relative_to, checkouts)):
            return []
        return [str(real if real.parent in checkouts else real.parent)]

    def _find(self, name: str) -> tuple[Path, bool]:
        wanted = r"^(core\.hookspath|hook\..*\.event)$"
        listing = self.repository.as_user("config", "-z", "--type=path", "--get-regexp", wanted, env=self.env).output
        settings = [record.partition("\n")[::2] for record in os.fsdecode(listing).split("\0")]
        folder = dict(settings).get("core.hookspath", self.repository.common_folder / "hooks")
        is_in_settings = any(key.startswith("hook.") and value == name for key, value in settings)
        return self.repository.root / folder / name, is_in_settings
