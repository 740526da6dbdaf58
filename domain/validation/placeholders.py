"""Checks of a team's inputs, and of the placeholders in its texts and commands."""

from collections.abc import Iterator

from teamrun.domain.inputs import INPUT_NAME, variable
from teamrun.domain.suggestions import suggest
from teamrun.domain.team import AgentStep, Node, Team, TeamStep, WaitStep, WorkStep, check_key
from teamrun.domain.templating import NAMES, input_names, unknown_names
from teamrun.domain.validation.findings import Code, Findings


def _braced(names: list[str]) -> str:
    return ", ".join(f"{{{{{name}}}}}" for name in names)


def check_inputs(team: Team, found: Findings) -> None:
    first_with_variable: dict[str, str] = {}
    for name in team.inputs:
        if not INPUT_NAME.fullmatch(name):
            message = f"{name!r} cannot name an input. Use up to 50 letters, digits, - and _, starting with a letter."
            found.on_team(Code.BAD_ID, message, "inputs", name)
        elif (first := first_with_variable.setdefault(variable(name), name)) != name:
            message = f"The inputs {first} and {name} would both be the variable {variable(name)}. Rename one."
            found.on_team(Code.DUPLICATE_ID, message, "inputs", name)


def check_placeholders(team: Team, found: Findings) -> None:
    for node in team.nodes:
        for key, text in _texts(node):
            for name in [name for name in input_names(text) if name not in team.inputs]:
                message = f"the team has no input {name!r}. {suggest(name, team.inputs)} Declare it under `inputs`."
                found.on_step(node, Code.UNKNOWN_INPUT, message, key)
            if names := unknown_names(text):
                known = _braced([*(NAMES if isinstance(node, AgentStep) else ()), "inputs.NAME"])
                message = f"nothing fills {_braced(names[:5])}, so it stays as written. The placeholders are {known}."
                found.on_step(node, Code.UNKNOWN_PLACEHOLDER, message, key)
        for key, text, spelling in _shell_texts(node):
            for name in input_names(text)[:1]:
                remedy = f"Write {spelling.format(variable(name))}."
                message = (
                    f"inputs reach commands only as variables, so {{{{inputs.{name}}}}} stays as written. {remedy}"
                )
                found.on_step(node, Code.UNKNOWN_PLACEHOLDER, message, key)


def _texts(node: Node) -> Iterator[tuple[str, str]]:
    if isinstance(node, AgentStep):
        yield from [("instructions", node.instructions), ("worktree", node.worktree or "")]
    elif isinstance(node, WaitStep):
        yield "question", node.question or ""
    elif isinstance(node, TeamStep):
        yield "inputs", "\n".join(node.inputs.values())


def _shell_texts(node: Node) -> Iterator[tuple[str, str, str]]:
    """Each with how a variable is spelled there."""
    if isinstance(node, TeamStep) and node.merge_check:
        yield "check", node.merge_check.command, '"${}"'
    elif isinstance(node, WorkStep):
        yield check_key(node), node.own_check.command if node.own_check else "", '"${}"'
        yield "env", "\n".join(node.env.values()), "${{{}}}"
