"""Commands that steer a run. Each returns once it took effect, or says why not."""

import click

from teamrun.cli.client import Client, Json, is_own_run, run_path, shell_environment
from teamrun.cli.output import emit, json_option, say
from teamrun.cli.runs.discards import DISCARD_OPTIONS, agrees_to_discard
from teamrun.cli.runs.rendering import needs
from teamrun.domain.errors import BadInputError, TeamrunError

_OPEN_TO_ITS_AGENTS = {"pause", "cancel"}
_GO_BACK = {"rewind", "restore", "undo"}
_LAND = {"merge", "pr"}
"""These also work on a closed run, which has no environment of its own any more."""


def _flags(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if faulty := [pair for pair in pairs if not pair.partition("=")[0] or "=" not in pair]:
        raise BadInputError(f"--flag {faulty[0]} is not NAME=VALUE. Write it like --flag approved=true.")
    return dict(pair.split("=", 1) for pair in pairs)


_FLAGS = click.Option(["--flag", "flags"], multiple=True, callback=_flags, metavar="NAME=VALUE", help="Set a flag.")
_STEP = click.Option(["--step"], help="Which step, where several could be meant.")
_ANYWAY = click.Option(
    ["--anyway"], is_flag=True, help="Land the work unchecked, even if the run failed or it holds a secret."
)


def refuse_own_run(run: str, command: str) -> None:
    if is_own_run(run):
        raise TeamrunError(
            f"`teamrun {command}` is for a person, and this was started from inside that run. "
            "Say what you need when you complete your step: the user decides, from a terminal of their own."
        )


def show_steered(steered: Json, *, with_needs: bool = True) -> None:
    say(steered["message"])
    for need in needs(steered) if with_needs and not steered["deferred"] else ():
        say(need, "yellow")


def _command(name: str, summary: str, *parameters: click.Parameter) -> click.Command:
    """The parameters are named as the route's fields are."""

    def steer(run: str, *, as_json: bool, **fields: object) -> None:
        if name not in _OPEN_TO_ITS_AGENTS:
            refuse_own_run(run, name)
        if name == "budget" and all(total is None for total in fields.values()):
            raise BadInputError(f"Give a new total: --tokens, --cost-usd or --time. `teamrun show {run}` has the old.")
        client = Client()
        if name in _GO_BACK and not agrees_to_discard(client, run, name, fields, as_json=as_json):
            return
        body = {key: value for key, value in fields.items() if value is not False}
        steered = client.post(run_path(run, name), body | ({"env": shell_environment()} if name in _LAND else {}))
        emit(steered, as_json, lambda: show_steered(steered, with_needs=name != "pause"))

    return json_option(click.Command(name, callback=steer, params=[click.Argument(["run"]), *parameters], help=summary))


COMMANDS = [
    _command(
        "tell",
        "Ask TEXT of RUN: its agents hear it, and finished work goes back.",
        click.Argument(["text"]),
        click.Option(["--to"], metavar="STEP", help="Only of this step or item, such as qa or build/ITEM/dev."),
    ),
    _command(
        "answer",
        "Answer the question that RUN is parked on.",
        click.Argument(["text"]),
        _FLAGS,
        click.Option(["--question"], help="The question's id. Refused if it is no longer open."),
        click.Option(["--onward"], is_flag=True, help="Send the answer to an agent's question on to the next step."),
        click.Option(["--back"], is_flag=True, help="Return it to the step that asked, even with a --flag."),
    ),
    _command(
        "add-cycles", "Let every step of RUN run COUNT more times.", click.Argument(["count"], type=click.IntRange(1))
    ),
    _command(
        "budget",
        "Give RUN new totals to spend.",
        click.Option(["--tokens"], type=click.IntRange(1)),
        click.Option(["--cost-usd", "--cost", "cost_usd"], type=float),
        click.Option(["--time"], metavar="TIME", help="Time at work: seconds, or such as 90m or 2h."),
    ),
    _command(
        "handoff",
        "Hand off a step that waits for you, is blocked or never completed.",
        _STEP,
        _FLAGS,
        click.Option(["--to"], metavar="STEP", help="Take the connection to this step."),
    ),
    _command(
        "loop-back",
        "Send RUN to STEP, with one more cycle. Every later step is told TEXT.",
        click.Argument(["step"]),
        click.Argument(["text"], default=""),
        click.Option(["--yes", "confirmed"], is_flag=True, help="Even if the step has never run."),
    ),
    _command(
        "rewind",
        "Put RUN and its files back to before STEP.",
        click.Argument(["step"]),
        click.Option(["--cycle"], type=click.IntRange(1), help="Which entry into the step. Default: the last."),
        click.Option(["--reason", "text"], default="", help="Why. Every later step is told."),
        *DISCARD_OPTIONS,
    ),
    _command("pause", "Start nothing new in RUN."),
    _command("resume", "Go on after a pause, or try again after a stall."),
    _command(
        "finish",
        "Close RUN at its end.",
        click.Option(["--once-ended"], is_flag=True, help="Not now, but when it reaches an end."),
        click.Option(["--merge"], is_flag=True, help="Merge its work too."),
        _ANYWAY,
    ),
    _command(
        "merge",
        "Land the work of RUN on the branch that it was cut from. An open run is finished.",
        click.Option(["--into"], metavar="BRANCH", help="Land it on this branch instead."),
        click.Option(["--despite-pr"], is_flag=True, help="Even if it has a pull request."),
        _ANYWAY,
    ),
    _command(
        "pr",
        "Push the work of RUN to a branch of its own, and open a draft pull request.",
        click.Option(["--watch"], is_flag=True, help="See to red jobs, reviews and conflicts until it is merged."),
        _ANYWAY,
    ),
    _command("unwatch", "Have RUN stop watching its pull request."),
    _command("cancel", "End RUN now. Its work stays as it is."),
    _command("dismiss", "Take RUN off the list, and cancel it if it is live."),
    _command("close-consoles", "Close the consoles of RUN and remove its idle own checkouts. The run stays."),
    _command("recheck", "Run a check again that was cut off, or that failed with nobody to mend it.", _STEP),
    _command("restore", "Undo what changed during a read-only step.", _STEP, *DISCARD_OPTIONS),
    _command("undo", "Undo the last rewind or restore of RUN.", *DISCARD_OPTIONS),
    _command("apply-edit", "Have RUN take the saved team from its next step."),
]
