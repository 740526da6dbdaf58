"""The environment of an agent, a check or a set-up command."""

import re
from collections.abc import Mapping

from teamrun.domain.errors import BadInputError
from teamrun.domain.settings import Settings
from teamrun.domain.team import Node

_REFERENCE = re.compile(r"\$\{(\w+)\}")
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


def _own_variables(step: Node, settings: Settings) -> dict[str, str]:
    account = settings.accounts.get(step.account or "")
    if step.account and (not account or account.provider != step.provider):
        raise BadInputError(
            f'Step {step.id} uses the account "{step.account}", which your settings do not have for {step.provider}. '
            f'Add [accounts.{step.account}] with provider = "{step.provider}" and its env.'
        )
    return (account.env if account else {}) | step.env


def step_environment(
    shell: Mapping[str, str], step: Node | None, settings: Settings, inherited: Mapping[str, str] | None = None
) -> dict[str, str]:
    """`${NAME}` is looked up in `shell`. The rest comes from `inherited`, by default that same shell."""
    env = {name: value for name, value in (inherited or shell).items() if name not in _NOT_INHERITED} | {
        "TERM": "xterm-256color"
    }
    if any(name.lower() in {"http_proxy", "all_proxy"} for name in env):  # the team tools are on loopback
        for name in ("NO_PROXY", "no_proxy"):
            env[name] = ",".join(filter(None, [shell.get(name) or shell.get(name.swapcase()), "127.0.0.1"]))
    for name, value in (_own_variables(step, settings) if step else {}).items():
        if step and (missing := [used for used in _REFERENCE.findall(value) if used not in shell]):
            raise BadInputError(
                f"Step {step.id} sets {name} from ${{{missing[0]}}}, which is not set. "
                f"Export {missing[0]} in the shell that starts the run."
            )
        env[name] = _REFERENCE.sub(lambda found: shell[found[1]], value)
    return env
