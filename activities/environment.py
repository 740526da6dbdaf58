"""The environment of an agent, a check or a set-up command."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.index_logins import index_logins
from teamrun.domain.errors import BadInputError
from teamrun.domain.inputs import VARIABLE_PREFIX
from teamrun.domain.secrets import SHORTEST_SECRET, holds_secret, in_masking_order, passwords_in, secrets_of
from teamrun.domain.settings import Settings
from teamrun.domain.team import WorkStep
from teamrun.domain.templating import VARIABLE

TRIAL_PORTS = range(20_980, 21_000)
"""For commands tried outside a run. They lie below those that runs are given."""
_UNSIGNED = "'commit.gpgsign=false' 'tag.gpgsign=false' 'tag.forcesignannotated=false'"
_NOT_INHERITED = frozenset(
    {
        # These tell a CLI that it runs inside another agent.
        *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID"),
        *("CLAUDE_CODE_CHILD_SESSION", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID"),
        *("TEAMRUN_AGENT_TOKEN", "TEAMRUN_HOOKS", "TEAMRUN_PROCESS"),
        # These describe the user's terminal, not the console.
        *("TMUX", "TMUX_PANE", "STY", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES"),
        # These would point git at another repository.
        *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
    }
)


def _own_variables(step: WorkStep, settings: Settings) -> dict[str, str]:
    account = settings.accounts.get(step.account or "")
    if step.account and (not account or account.provider != step.provider):
        raise BadInputError(
            f'Step {step.id} uses the account "{step.account}", which your settings do not have for {step.provider}. '
            f'Add [accounts.{step.account}] with provider = "{step.provider}" and its env.'
        )
    return (account.env if account else {}) | step.env


def inherited_environment(
    shell: Mapping[str, str], run: str, project: Path, workspace: Path, ports: range = TRIAL_PORTS
) -> dict[str, str]:
    own = {
        "TEAMRUN_RUN": run,
        "TEAMRUN_PORT_FIRST": str(ports[0]),
        "TEAMRUN_PORT_LAST": str(ports[-1]),
        "PWD": str(workspace),
    }
    if workspace != project:
        own["PORT"] = str(ports[0])
    shell = {
        name: value for name, value in shell.items() if not name.startswith((VARIABLE_PREFIX, "TEAMRUN_ITEM"))
    }  # another run's
    return git.workspace_environment(shell, project, workspace) | own


def find_secrets(shell: Mapping[str, str], steps: Iterable[WorkStep], settings: Settings) -> list[str]:
    """Longest first, a line at a time. Paths are no secrets.

    They are what steps and notification URLs take from the shell, accounts' values, variables named like secrets, and
    the passwords in URLs.
    """
    values = [secret for name, value in shell.items() for secret in secrets_of(name, value)]
    values += [*settings.notify, *(shell.get(name, "") for url in settings.notify for name in VARIABLE.findall(url))]
    for step in steps:
        account = settings.accounts.get(step.account or "")
        given = list(account.env.values()) if account else []
        used = [name for value in (*given, *step.env.values()) for name in VARIABLE.findall(value)]
        values += [*given, *(shell.get(name, "") for name in used)]
        values += [password for value in (*given, *step.env.values()) for password in passwords_in(value)]
    return in_masking_order(value for value in values if not _is_path(value))


def withheld_variables(shell: Mapping[str, str], settings: Settings, login: Collection[str] = ()) -> list[str]:
    """The names of those that hold secrets, and that a confined command does not get. `login` are a CLI's own."""
    own = [*settings.notify, *(value for account in settings.accounts.values() for value in account.env.values())]
    used = {name for text in own for name in VARIABLE.findall(text) if len(shell.get(name, "")) >= SHORTEST_SECRET}
    names = {
        name for name, value in shell.items() if (name in used or holds_secret(name, value)) and not _is_path(value)
    }
    return sorted(names.difference(login, settings.sandbox.variables, index_logins(shell), _NOT_INHERITED))


def confined_environment(env: Mapping[str, str], withheld: Collection[str], step: WorkStep | None) -> dict[str, str]:
    """What a step's `env` sets stays. Commits are unsigned, as no key is in reach; teamrun signs those that land."""
    kept = {name: value for name, value in env.items() if name not in withheld or (step and name in step.env)}
    if any(name.startswith(("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")) for name in env.keys() - kept.keys()):
        kept.pop("GIT_CONFIG_COUNT", None)  # git refuses a list with a gap
    return kept | {"GIT_CONFIG_PARAMETERS": f"{kept.get('GIT_CONFIG_PARAMETERS', '')} {_UNSIGNED}".strip()}


def _is_path(value: str) -> bool:
    # Unlike Path.exists, this takes a name that is too long.
    return any(len(entry) > 1 and entry[0] == "/" and os.path.exists(entry) for entry in value.split(os.pathsep))  # noqa: PTH110


def step_environment(
    shell: Mapping[str, str], step: WorkStep | None, settings: Settings, inherited: Mapping[str, str]
) -> dict[str, str]:
    """`${NAME}` is looked up in `inherited` first, so that `${PATH}` does not lead back into the main checkout."""
    known = {**shell, **inherited}
    env = {name: value for name, value in inherited.items() if name not in _NOT_INHERITED} | {"TERM": "xterm-256color"}
    if any(name.lower() in {"http_proxy", "all_proxy"} for name in env):  # the team tools are on loopback
        for name in ("NO_PROXY", "no_proxy"):
            env[name] = ",".join(filter(None, [shell.get(name) or shell.get(name.swapcase()), "127.0.0.1"]))
    env |= git.READ_ONLY_MARK if step and step.read_only else {}
    for name, value in (_own_variables(step, settings) if step else {}).items():
        if step and (missing := [used for used in VARIABLE.findall(value) if used not in known]):
            raise BadInputError(
                f"Step {step.id} sets {name} from ${{{missing[0]}}}, which is not set. "
                f"Export {missing[0]} in the shell that starts the run."
            )
        env[name] = VARIABLE.sub(lambda found: known[found[1]], value)
    return env
