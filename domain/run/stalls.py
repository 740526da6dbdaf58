"""Every reason for which a run stops moving, with what it means and what to do."""

from datetime import UTC, datetime
from enum import StrEnum

from teamrun.domain.model import Model


class Reason(StrEnum):
    PAUSED = "paused"
    RESTARTED = "restarted"
    RESET = "reset"
    MAX_CYCLES = "max-cycles"
    NO_PROGRESS = "no-progress"
    BUDGET = "budget"
    NO_ROUTE = "no-route"
    MANUAL_HANDOFF = "manual-handoff"
    STEP_FAILED = "step-failed"
    CHECK_CUT_OFF = "check-cut-off"
    FINAL_CHECK_CUT_OFF = "final-check-cut-off"
    CHECK_FAILED = "check-failed"
    COMMAND_FAILED = "command-failed"
    CHECK_REFUSED = "check-refused"
    TEAM_FAILED = "team-failed"
    ITEM_FAILED = "item-failed"
    REVIEW_ITEMS = "review-items"
    RED_BASE = "red-base"
    NO_WINNER = "no-winner"
    READ_ONLY_BROKEN = "read-only-broken"
    MACHINE_FAULT = "machine-fault"
    SECRET = "secret"  # noqa: S105
    CI_CHANGED = "ci-changed"
    JOB_STILL_RED = "job-still-red"
    GITHUB_UNREACHABLE = "github-unreachable"
    PULL_REQUEST_OVER = "pull-request-over"
    QUEUED = "queued"
    TRUST = "trust"
    LOGIN = "login"
    PERMISSION_PROMPT = "permission-prompt"
    USAGE_LIMIT = "usage-limit"
    API_ERROR = "api-error"
    CLI_ERROR = "cli-error"
    RETRYING = "retrying"
    SILENT = "silent"
    NOT_STARTED = "not-started"
    NO_TOOLS = "no-tools"
    CLI_EXITED = "cli-exited"
    UNDELIVERED = "undelivered"
    HALF_TYPED = "half-typed"
    WITH_PERSON = "with-person"
    NO_COMPLETION = "no-completion"
    NO_REPLY = "no-reply"


class Stall(Model):
    reason: Reason
    since: datetime
    detail: str = ""
    until: datetime | None = None
    """When a wait ends by itself."""


class StallView(Stall):
    step: str | None
    meaning: str
    remedy: str
    needs_you: bool


_ATTACH = "`teamrun attach {run} {step}`"
_RESUME = "`teamrun resume {run}`"
_HANDOFF = "`teamrun handoff {run}`"
_WORDING: dict[Reason, tuple[str, str]] = {
    Reason.PAUSED: ("The run is paused: a turn under way goes on, and nothing new starts.", f"Go on with {_RESUME}."),
    Reason.RESTARTED: ("teamrun was restarted, and is set not to resume runs by itself.", f"Go on with {_RESUME}."),
    Reason.RESET: (
        "The workflow was reset in Temporal. The run is back where it really was, and no step has run again.",
        f"Go on with {_RESUME}, or repeat a step with `teamrun rewind {{run}} STEP`.",
    ),
    Reason.MAX_CYCLES: (
        "{who} has used all its cycles.",
        (
            f"Allow more with `teamrun add-cycles {{run}} 1`, one more entry with {_HANDOFF}, "
            "or finish or cancel the run. `teamrun report {run}` has the open risks."
        ),
    ),
    Reason.NO_PROGRESS: (
        "The loop has come back to {who} with the same files and flags as last time.",
        f"Let it go round again with {_RESUME}, or finish or cancel the run.",
    ),
    Reason.BUDGET: (
        "The run has spent its budget, and its agents are stopped.",
        "Raise it with `teamrun budget {run}` and --tokens, --cost-usd or --time, or finish or cancel the run.",
    ),
    Reason.NO_ROUTE: (
        "No connection out of {who} matches the flags.",
        "Pick one with `teamrun handoff {run} --to STEP`, have the agent complete again, or cancel the run.",
    ),
    Reason.MANUAL_HANDOFF: ("{who} has completed, and hands off only on your word.", f"Hand off with {_HANDOFF}."),
    Reason.STEP_FAILED: (
        "{who} says that it cannot do the step.",
        f"Talk to it with {_ATTACH}, have it try again with {_RESUME}, or move on with {_HANDOFF}.",
    ),
    Reason.CHECK_CUT_OFF: (
        "The check of {who} was cut off, so it measured nothing.",
        "Run it again with `teamrun recheck {run}`, or decide with `teamrun handoff {run} --to STEP`.",
    ),
    Reason.FINAL_CHECK_CUT_OFF: (
        "The check of the run's final files was cut off, so it measured nothing.",
        f"Run it again with `teamrun recheck {{run}}`, or end the run unchecked with {_HANDOFF}.",
    ),
    Reason.CHECK_FAILED: (
        "The check of {who} failed, and that step is read-only, so it cannot mend the work.",
        "Send the work back with `teamrun loop-back {run} STEP`, or check again with `teamrun recheck {run}`.",
    ),
    Reason.COMMAND_FAILED: (
        "The command of {who} failed, and no connection tests its flag.",
        (
            f"Run it again with {_RESUME}, send the work back with `teamrun loop-back {{run}} STEP`, "
            "or go on with `teamrun handoff {run} --to STEP`."
        ),
    ),
    Reason.CHECK_REFUSED: (
        "{who}'s check failed, perhaps because of the sandbox. No cycle is spent yet.",
        (
            "Allow it and check again with `teamrun allow --run {run} WHAT`, or add --ignore to count the check as "
            "failed. `teamrun allow --run {run} --unconfined-checks` runs this project's checks outside the sandbox."
        ),
    ),
    Reason.TEAM_FAILED: (
        "The team that {who} calls has failed.",
        (
            "Retry or add an item with `teamrun items {run}`, go back with `teamrun loop-back {run} STEP`, or go on "
            "to a failed outcome with `teamrun handoff {run} --step {step}`."
        ),
    ),
    Reason.ITEM_FAILED: (
        "{who} has failed, so its work is not merged.",
        "Retry it, drop it or take its work as it is: see `teamrun items {run}`.",
    ),
    Reason.REVIEW_ITEMS: (
        "The list of {who} waits for your review, and no item has started.",
        f"Look at it or edit it with `teamrun items {{run}}`, then start it with {_RESUME}.",
    ),
    Reason.RED_BASE: (
        "The check of {who} fails without any item's work, so its items are held.",
        f"Mend that in the run's workspace, then try again with {_RESUME}, which asks anew if it still fails.",
    ),
    Reason.NO_WINNER: (
        "The judge of {who} has picked no item that can be taken.",
        f"Take one yourself (see `teamrun items {{run}}`), or have it judge again with {_RESUME}.",
    ),
    Reason.READ_ONLY_BROKEN: (
        "The repository changed during {who}, which is read-only.",
        f"Undo that with `teamrun restore {{run}}`, or keep it with {_RESUME}.",
    ),
    Reason.MACHINE_FAULT: ("{who} cannot go on.", f"Mend the cause, then try again with {_RESUME}."),
    Reason.SECRET: (
        "The run's work holds a secret, so nothing was pushed.",
        f"Take it out, or have the team do that with `teamrun tell {{run}} TEXT`. Then try again with {_RESUME}.",
    ),
    Reason.CI_CHANGED: (
        "The run has changed CI's own configuration, which runs with your secrets, so nothing was pushed.",
        f"Read the change with `teamrun diff {{run}}`, then let it be pushed with {_RESUME}.",
    ),
    Reason.JOB_STILL_RED: (
        "A job of the pull request is red, and the team found nothing to change.",
        "Run the job again on GitHub, or say what to do with `teamrun tell {run} TEXT`.",
    ),
    Reason.GITHUB_UNREACHABLE: (
        "GitHub cannot be asked about the run's pull request.",
        f"Mend the cause, as with `gh auth login`. It is tried again by itself, or now with {_RESUME}.",
    ),
    Reason.PULL_REQUEST_OVER: (
        "The run's pull request was merged or closed before the team was done with it.",
        "End the run with `teamrun cancel {run}`, which keeps what was not pushed, or let it go on.",
    ),
    Reason.QUEUED: (
        "{who} waits for a free slot under the cap on agents.",
        "It starts by itself. `maxAgents` in the settings raises the cap.",
    ),
    Reason.TRUST: ("The CLI of {who} asks whether you trust this folder.", f"Answer it with {_ATTACH}."),
    Reason.LOGIN: ("The CLI of {who} needs you to log in or finish its set-up.", f"Do that with {_ATTACH}."),
    Reason.PERMISSION_PROMPT: ("The CLI of {who} has a prompt open.", f"Answer it with {_ATTACH}."),
    Reason.USAGE_LIMIT: (
        "{who} waits for the usage limit of its login to pass.",
        f"It is tried again by itself at {{until}}, or now with {_RESUME}.",
    ),
    Reason.RETRYING: (
        "The turn of {who} ended on an error.",
        f"It is tried again by itself at {{until}}, or now with {_RESUME}.",
    ),
    Reason.API_ERROR: (
        "The turn of {who} ended on an error from its model's API, and is not retried any more.",
        f"Try again with {_RESUME}.",
    ),
    Reason.CLI_ERROR: (
        "The command of {who} keeps exiting with an error, and is not retried any more.",
        f"Mend the cause, then try again with {_RESUME}.",
    ),
    Reason.SILENT: (
        "{who} is in a turn and has long shown no progress.",
        f"Look with {_ATTACH}, or restart its CLI on the same conversation with {_RESUME}.",
    ),
    Reason.NOT_STARTED: (
        "The CLI of {who} did not become ready.",
        f"Look with {_ATTACH}, or try again with {_RESUME}.",
    ),
    Reason.NO_TOOLS: (
        "The CLI of {who} could not connect to the team tools, so it was given no work.",
        f"Check that no proxy, firewall or MCP policy keeps it from 127.0.0.1, then try again with {_RESUME}.",
    ),
    Reason.CLI_EXITED: ("The CLI of {who} has exited.", f"Reopen it on its conversation with {_RESUME}."),
    Reason.UNDELIVERED: (
        "The CLI of {who} never confirmed a text that it was sent.",
        f"Look with {_ATTACH}, then try again with {_RESUME}.",
    ),
    Reason.HALF_TYPED: (
        "A text for {who} waits behind a half-typed line in its console.",
        f"Send that line, or clear it with Ctrl-C, in {_ATTACH}.",
    ),
    Reason.WITH_PERSON: (
        "{who} is idle after a person typed to it, and has not completed its step.",
        f"Go on talking with {_ATTACH}, or tell it to carry on with {_RESUME}.",
    ),
    Reason.NO_COMPLETION: (
        "{who} keeps ending its turn without completing the step.",
        f"Talk to it with {_ATTACH}, remind it with {_RESUME}, or move on with {_HANDOFF}.",
    ),
    Reason.NO_REPLY: (
        "{who} does not answer a teammate's question.",
        f"Talk to it with {_ATTACH}, or have the teammate go on without the answer with {_RESUME}.",
    ),
}


def moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%H:%M UTC on %b %d}"


def explain(stall: Stall, run: str, step: str | None = None, who: str = "The run") -> StallView:
    names = {"run": run, "step": step or "STEP", "who": who, "until": stall.until and moment(stall.until)}
    meaning, remedy = (text.format(**names) for text in _WORDING[stall.reason])
    needs_you = stall.reason is not Reason.QUEUED and not stall.until
    return StallView(**dict(stall), step=step, meaning=meaning, remedy=remedy, needs_you=needs_you)
