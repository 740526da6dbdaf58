"""Follows a step's given outcomes through the real tools, and keeps a conversation that it can resume."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from teamrun.agents import call_log
from teamrun.agents.scripted_cli.console import Console, InterruptedTurnError
from teamrun.agents.scripted_cli.tools import call_tool

_BRIEF = re.compile(r"\A[^\n]*\n\nYou are [^\n]* \(step (?P<step>\S+), cycle (?P<cycle>\d+) of \d+\)\.$", re.MULTILINE)
_FIRST_ATTEMPT = re.compile(r"^- winner \(values that count: ([\w-]+)", re.MULTILINE)
_MESSAGE = re.compile(r"^Message from (.+):$", re.MULTILINE)
_RECEIPT = re.compile(r"Receipt (\w+)\.\Z")
_CUT_SHORT = re.compile(r"cannot see the text with the receipt (\w+)")
_QUESTION = re.compile(r"^(.+?) (?:waits|is waiting) for your reply", re.MULTILINE)


class ScriptedCli:
    """A scripted agent. Its next move follows from its conversation alone, so a resumed one carries on."""

    def __init__(self, url: str, hook: str, scratch: str, conversation: str) -> None:
        self._url, self._hook = url, hook
        self._conversation = conversation or f"{os.environ['TEAMRUN_RUN']}-{uuid.uuid4().hex}"
        self._script = Path(scratch, "script.json")
        self._file = Path(os.environ.get("TEAMRUN_SCRIPTED_LOGS", scratch), f"{self._conversation}.jsonl")
        self._step, self._cycle = "", 0
        self._choice: dict[str, str] = {}
        self._done: set[str] = set()
        self._awaits_reply = False
        self._owed: dict[str, str] = {}
        self._receipts: set[str] = set()
        self._console = Console()
        for line in self._file.read_text().splitlines() if self._file.exists() else ():
            self._learn(json.loads(line))

    def run(self) -> None:
        self._console.say("This is teamrun's scripted agent: it follows a script, and uses no model.")
        self._console.report("idle")
        while True:
            prompt, arrived = self._console.prompt(), time.time()
            self._console.report("working")
            if prompt == "/compact":
                self._remember(did="compact")
                self._run_hook("PostCompact")
            else:
                self._run_hook("UserPromptSubmit", prompt=prompt)
                self._hear(prompt, at=arrived)
                self._console.say(f"\n{prompt}\n")
                with suppress(InterruptedTurnError):
                    self._take_turn(prompt)
            self._console.report("done")

    def _hear(self, text: str, **more: object) -> None:
        if brief := _BRIEF.match(text):
            more |= {"step": brief["step"], "cycle": int(brief["cycle"])}
        self._remember(did="hear", text=text, **more)

    def _remember(self, **event: object) -> None:
        event = {"at": time.time(), "pid": os.getpid(), "step": self._step, "cycle": self._cycle, **event}
        with self._file.open("a") as file:
            file.write(json.dumps(event) + "\n")
        self._learn(event)

    def _learn(self, event: dict[str, Any]) -> None:
        if event["did"] != "hear":
            self._done.add(event["did"])
            self._awaits_reply |= event.get("tool") == "team_ask" and event["ok"]
            self._owed.pop(event.get("repliedTo", ""), None)
            return
        text = event["text"]
        self._receipts.update(_RECEIPT.findall(text))
        if brief := _BRIEF.match(text):
            self._step, self._cycle, self._done = brief["step"], int(brief["cycle"]), set()
            self._choice = {"winner": first[1]} if (first := _FIRST_ATTEMPT.search(text)) else {}
        if "The step is yours again" in text:
            self._done.discard("complete")
            self._done.add("reopened")
        if "Your step is still open" in text:
            self._done.discard("complete")
        if _MESSAGE.search(text) or "Go on without it" in text:
            self._awaits_reply = False
        if question := _QUESTION.search(text):
            self._owed[question[1]] = text.rpartition("Receipt ")[2]

    def _run_hook(self, event: str, **payload: str) -> None:
        text = json.dumps({"event": event, "conversation": self._conversation, **payload})
        subprocess.run(["/bin/sh", "-c", self._hook], input=text.encode(), check=False)

    def _call(self, did: str, tool: str, arguments: dict[str, Any], **more: str) -> None:
        call_log.began(did, tool, "")
        ok, answer = call_tool(self._url, tool, arguments)
        call_log.ended(did)
        ok |= "already sent" in answer  # the first try went through, and its answer was lost
        self._remember(
            did=did if ok or did != "complete" else "refused",
            tool=tool,
            arguments=arguments,
            ok=ok,
            answer=answer,
            **more,
        )
        self._console.say(f"{tool}: {answer}")

    def _take_turn(self, prompt: str) -> None:
        if (cut_short := _CUT_SHORT.search(prompt)) and cut_short[1] not in self._receipts:
            self._recall(prompt.partition("\n")[0])
        outcomes = json.loads(self._script.read_bytes()).get(self._step) or [None]
        outcome = outcomes[min(self._cycle, len(outcomes)) - 1]
        for asker, receipt in list(self._owed.items()):
            self._call("reply", "team_send", {"to": asker, "text": f"A scripted reply to {receipt}"}, repliedTo=asker)
        if outcome and "complete" not in self._done:
            self._play(outcome)

    def _recall(self, opening: str) -> None:
        """Fetches a text again that an earlier launch confirmed, but died before writing down."""
        text = opening + call_tool(self._url, "team_get_context", {})[1].rpartition(opening)[2]
        brief = _BRIEF.match(text)
        if not brief or (brief["step"], int(brief["cycle"])) != (self._step, self._cycle):
            self._hear(text, recalled=True)

    def _play(self, outcome: dict[str, Any]) -> None:
        if "work" not in self._done:
            self._console.think(outcome["seconds"])
            if outcome["run"]:
                call_log.began("work", "Run", outcome["run"])
                done = subprocess.run(
                    ["/bin/sh", "-c", outcome["run"]], stdin=subprocess.DEVNULL, capture_output=True, check=False
                )
                call_log.ended("work")
                output = (done.stdout + done.stderr).decode(errors="replace")
                self._console.say(f"$ {outcome['run']}\n{output}")
                self._run_hook("PostToolUse", output=output[-2000:])  # it may name what the sandbox refused
            self._remember(did="work")
        for number, call in enumerate(outcome["calls"]):
            if f"call {number}" not in self._done and not self._awaits_reply:
                self._call(f"call {number}", call["tool"], call["arguments"])
        if outcome["complete"] and not self._awaits_reply:
            summary = outcome["summary"] or f"The scripted agent went through step {self._step} in cycle {self._cycle}."
            report = {"featureSummary": summary, "flags": self._choice | outcome["flags"], **outcome["report"]}
            if "reopened" in self._done:  # it has had its answer
                report |= {"flags": {**report["flags"], "needsInput": False}, "failed": False}
            self._call("complete", "team_complete_step", report)


ScriptedCli(*sys.argv[1:]).run()
