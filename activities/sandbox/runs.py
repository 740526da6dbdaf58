"""The policy for a run's agents and commands."""

from pathlib import Path

from teamrun.activities.resources import Resources
from teamrun.activities.sandbox.grants import grants_in
from teamrun.activities.sandbox.policies import is_wanted, policy_of
from teamrun.agents.confinement import logins
from teamrun.domain.sandbox import Additions, Grants, Policy
from teamrun.store import environments


def grants_of(resources: Resources, run: str) -> Grants:
    return grants_in(resources.settings(run))


def policy_for(
    resources: Resources, run: str, workspace: Path, *, read_only: bool = False, additions: Additions | None = None
) -> Policy | None:
    """None only if the user has chosen to go without a sandbox. It blocks."""
    if not is_wanted(resources.settings(run)):
        return None
    shell, grants = environments.load(resources.home, run), grants_of(resources, run)
    additions = (additions or Additions()).model_copy()
    additions.unreadable = [*additions.unreadable, *logins(resources.settings(run), shell, workspace)]
    return policy_of(resources.home, shell, workspace, grants, read_only=read_only, additions=additions)
