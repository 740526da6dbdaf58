"""Following a run live, and taking a person's answers in place."""

import re
import sys
import termios
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

import click

from teamrun.cli.client import Client, Json, is_own_run, run_path
from teamrun.cli.output import emit, paint, say
from teamrun.cli.runs.rendering import refusal_words, show_entry, show_run
from teamrun.cli.runs.watching import watch_on
from teamrun.domain.errors import TeamrunError

POLL_SECONDS = 50
_IN_THE_CONSOLE = {"trust", "login", "permission-prompt", "not-started", "half-typed", "silent"}
_RESUMING = {
    "no-progress": "go round again",
    "cli-exited": "reopen it",
    "api-error": "try again",
    "cli-error": "try again",
}
_FOR_A_CHECK = (
    "[a]llow for this project and check again, allow for this [r]un, "
    "run this project's checks [u]nconfined, or count it as [f]ailed: "
)
_CLEAR_LINE = "\r\x1b[2K"
_OPTION = re.compile(r"(?:^|\s)--(?:flag[ =](?P<name>[^\s=]+)=(?P<value>\S+)|(?P<way>back|onward)\b)")


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    NEEDS_A_PERSON = 3
    TIMED_OUT = 4


def at_its_end(run: Json) -> bool:
    return bool(run["status"] == "awaiting-finalization" and not run["stalled"])


def exit_code(run: Json) -> Exit:
    if run["moving"]:
        return Exit.TIMED_OUT
    if run["outcome"] == "failed" or run["unfinishedBecause"]:
        return Exit.FAILED
    if run["status"] == "finished" or at_its_end(run):
        return Exit.DONE
    return Exit.FAILED if run["status"] == "cancelled" else Exit.NEEDS_A_PERSON


def conclude(run: Json, code: Exit, *, as_json: bool) -> None:
    emit(run, as_json, lambda: show_run(run))
    click.get_current_context().exit(code)


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _drop_what_is_typed() -> None:
    """What was typed before a prompt showed is no answer to it, whether it was entered or not."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)


@dataclass(frozen=True)
class _Prompt:
    text: str
    take: Callable[[str], object] = field(compare=False)
    fleeting: bool = False
    """The run goes on meanwhile, so it is one line that makes way for the timeline."""
    question: str = ""
    """The timeline waits while a question is asked, or it would tear a half-typed answer apart."""


class Follower:
    def __init__(self, client: Client, run: Json, *, as_json: bool, asks: bool = True) -> None:
        self.run = run
        self._client = client
        self._err = as_json
        self._interactive = asks and has_terminal() and not is_own_run(run["id"])
        self._after, self._version = 0, ""
        self._unshown: list[Json] = []
        self._last_shown = ""
        self._watch = watch_on(client, err=as_json)

    def follow(self) -> Json:
        """Follows the run until the run ends or, with no terminal to ask on, needs a person."""
        try:
            return self._follow()
        finally:
            self._watch.make_way()

    def _follow(self) -> Json:
        prompt, self._version = None, ""  # first see how it stands: it may be at rest already
        while True:
            entries = self._next(prompt)
            while entries or not self._version:  # a long timeline comes in pages, and an answer changes the run
                entries = self._next(None, patience=0)
            waits = self._interactive and exit_code(self.run) is Exit.NEEDS_A_PERSON
            if not (self.run["moving"] or waits):
                return self.run
            shown, prompt = prompt, self._prompt() if self._interactive else None
            if prompt:
                self._ask(prompt, is_new=prompt != shown)

    def _ask(self, prompt: _Prompt, *, is_new: bool) -> None:
        if is_new:
            _drop_what_is_typed()
        self._watch.make_way()
        if prompt.question not in self._last_shown:  # other steps have pushed it up the screen
            say(prompt.question, "yellow bold", err=True)
            self._last_shown = prompt.question
        click.echo(paint(prompt.text, "bold"), nl=False, err=True)

    def _next(self, prompt: _Prompt | None, patience: float = POLL_SECONDS) -> list[Json]:
        while True:
            wait = self._show_work(prompt, patience)
            path, unless = run_path(self.run["id"], "changes"), sys.stdin if prompt else None
            changes = self._client.get(path, unless, after=self._after, version=self._version, wait=wait)
            if prompt and changes is None:
                self._watch.make_way()
                self._take(prompt, sys.stdin.readline())
                return []
            if changes["run"]["unreachable"] != self.run["unreachable"]:
                self._watch.make_way()
                say(changes["run"]["unreachable"] or f"The link to {self.run['machine']} is back.", "yellow", err=True)
            self.run, self._version, entries = changes["run"], changes["version"], list(changes["entries"])
            self._after = entries[-1]["id"] if entries else self._after
            self._unshown += [entry for entry in entries if entry["kind"] != "tool"]
            if prompt and prompt == self._prompt() and (prompt.question or not self._unshown):
                continue
            shown, self._unshown = self._unshown, []
            if prompt or shown:
                self._watch.make_way()
            if prompt:
                click.echo(_CLEAR_LINE if prompt.fleeting else "\n", nl=False, err=True)
            for entry in shown:
                self._show(entry)
            return entries

    def _show_work(self, prompt: _Prompt | None, patience: float) -> float:
        """Returns how long to wait for news before showing it again."""
        if not (self._version and self.run["moving"]) or self.run["unreachable"]:
            self._watch.make_way()
            return patience
        self._watch.show(self.run, asking=prompt is not None)
        return min(patience, self._watch.seconds)

    def _show(self, entry: Json) -> None:
        stall = self.run["stalled"]
        if self._interactive and entry["kind"] == "stalled" and stall and stall["meaning"] in entry["text"]:
            entry["detail"] = stall["detail"]  # whoever decides in place needs a block's whole report
        if self._interactive and entry["kind"] == "check-passed":
            entry["detail"] = ""  # its tree and log would crowd the screen, and `teamrun log` has them
        show_entry(entry, err=self._err)
        self._last_shown = entry["text"]

    def _take(self, prompt: _Prompt, line: str) -> None:
        if not line:
            raise KeyboardInterrupt
        try:
            prompt.take(line.strip())
        except TeamrunError as error:
            say(str(error), "red", err=True)
        self._version = ""

    def _prompt(self) -> _Prompt | None:
        run, stall = self.run["id"], self.run["stalled"]
        if question := self.run["question"]:
            hints = []
            if question["choices"]:
                hints.append(f"--flag NAME=VALUE takes a connection: {'; '.join(question['choices'])}")
            if question["returnable"]:
                hints.append("the answer returns to the step that asked; --onward sends it along the route instead")
            lines = [*(f"({hint})" for hint in hints), f"Your answer to {question['step']}: "]
            return _Prompt("\n".join(lines), lambda line: self._answer(question["id"], line), question=question["text"])
        return self._for_a_stall(run, stall) or self._for_refusals(stall)

    def _for_refusals(self, stall: Json) -> _Prompt | None:
        """Those that hold a check are answered together, and the others one by one."""
        held = [each for each in self.run["refusals"] if stall and stall["step"] in each["holds"]]
        if not (asked := held or self.run["refusals"][:1]):
            return None
        names = [each["name"] for each in asked]
        answers: dict[str, dict[str, object]] = {"a": {"allow": names}, "r": {"allow": names, "scope": "run"}}
        answers |= {"u": {"unconfinedChecks": True}, "f": {"ignore": names}} if held else {"d": {"ignore": names}}

        def take(line: str) -> None:
            if line.lower() not in answers:
                raise TeamrunError(f"Type one of the letters {', '.join(answers)}.")
            self._client.post(run_path(self.run["id"], "allow"), answers[line.lower()])

        if held:
            return _Prompt("\n".join([*map(refusal_words, held), _FOR_A_CHECK]), take)
        text = f"{asked[0]['warning']}\nAllow {names[0]}? [a]lways here, this [r]un, [d]ismiss: ".lstrip()
        return _Prompt(text, take, fleeting=not asked[0]["warning"])

    def _for_a_stall(self, run: str, stall: Json) -> _Prompt | None:
        if stall and stall["reason"] in _IN_THE_CONSOLE:
            from teamrun.cli.runs.attach import attach_to

            text = "Press Enter to open its console (Ctrl-] comes back): "
            a_dialog = stall["reason"] in {"trust", "login", "permission-prompt"}
            return _Prompt(text, lambda _: attach_to(self._client, run, stall["step"], until_it_works=a_dialog))
        if stall and stall["reason"] == "max-cycles":
            path = run_path(run, "add-cycles")
            return _Prompt("Cycles to add: ", lambda line: line and self._client.post(path, {"count": line}))
        if stall and (effect := _RESUMING.get(stall["reason"])):
            return _Prompt(f"Press Enter to {effect}: ", lambda _: self._client.post(run_path(run, "resume")))
        if stall and stall["reason"] == "manual-handoff":
            path = run_path(run, "handoff")
            return _Prompt("Press Enter to hand off: ", lambda _: self._client.post(path, {"step": stall["step"]}))
        return None

    def _answer(self, question: str, line: str) -> None:
        options = list(_OPTION.finditer(line))
        answer = {
            "question": question,
            "text": _OPTION.sub("", line).strip() or line,
            "flags": {option["name"]: option["value"] for option in options if option["name"]},
            **{option["way"]: True for option in options if option["way"]},
        }
        if line:
            self._client.post(run_path(self.run["id"], "answer"), answer)
