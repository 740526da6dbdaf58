"""What an ACP agent says and asks during a turn: drawn on the console, and answered."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from acp.exceptions import RequestError

from teamrun.agents import call_log, questions, refusals
from teamrun.agents.acp.config import AcpConfig
from teamrun.agents.acp.permissions import WRITES, Decision, decide, is_question, named_paths, subject
from teamrun.agents.acp.usage_log import UsageLog
from teamrun.agents.bridge.console import DIM, RED, Console
from teamrun.agents.metering import MISSHAPEN
from teamrun.agents.tool_calls import subject_of
from teamrun.domain.text import shorten

Json = dict[str, Any]
OUTPUT_SHOWN = 1000
_GROKS_PLAN_REVIEW = "_x.ai/exit_plan_mode"
_TOOLS = {"execute": "Run"} | {kind: kind.title() for kind in ("read", "edit", "delete", "move", "search", "fetch")}
_ENDED = {"completed", "failed"}
_TOOL_IN_TITLE = re.compile(r"(?:mcp_[\w-]*(?:__|\.))?([\w-]+)")
_ANSWERS = {"y": "allow", "a": "allow this until the console closes", "n": "refuse"}


@dataclass
class Turn:
    reply: list[str] = field(default_factory=list)
    calls: dict[str, Json] = field(default_factory=dict)
    refused: str | None = None
    """The request that was refused, for as long as nothing has followed it."""
    asked: str | None = None
    """What to tell the model of a question that it has asked. The CLI says only that it was dismissed."""
    interrupted: bool = False


class Client:
    def __init__(
        self, config: AcpConfig, console: Console, usage_log: UsageLog, cancel_turn: Callable[[], Awaitable[None]]
    ) -> None:
        self.turn: Turn | None = None
        """The turn being drawn. None while a loaded conversation is replayed, which the scrollback has already."""
        self._config, self._console, self._usage_log = config, console, usage_log
        self._cancel_turn = cancel_turn
        self._logged = ("", "", "")
        self._always: set[str] = set()

    async def handle(self, method: str, params: Json | None, is_notification: bool) -> Json | None:  # noqa: FBT001 - the SDK's signature
        if method == "session/request_permission" and params:
            return {"outcome": await self._permit(params)}
        if method == _GROKS_PLAN_REVIEW:  # a plan grants nothing: each edit and command is still decided on
            return {"outcome": "approved"}
        if not is_notification:
            raise RequestError.method_not_found(method)
        if method == "session/update" and params and self.turn:
            self._usage_log.note(params["sessionId"], params["update"])
            self._show(self.turn, params["update"])
        return None

    def _show(self, turn: Turn, update: Json) -> None:
        match update.get("sessionUpdate"):
            case "agent_message_chunk" if text := update["content"].get("text"):
                if self._config.notice and text.startswith(self._config.notice):
                    self._console.say(text, DIM)
                    return
                turn.reply.append(text)
                turn.refused = None
                self._console.stream(text)
            case "agent_thought_chunk":
                self._console.stream(update["content"].get("text", ""), DIM)
            case "tool_call" | "tool_call_update":
                self._show_call(turn, update)
            case "plan":
                self._console.say("\n".join(f"[{e['status']}] {e['content']}" for e in update["entries"]), DIM)

    def _show_call(self, turn: Turn, update: Json) -> None:
        if update["toolCallId"] not in turn.calls:
            turn.refused = None
            self._console.say(f"\N{BLACK CIRCLE} {update.get('title') or 'a tool'}")
        call = _merge(turn, update)
        self._log(call)
        if (status := update.get("status")) in _ENDED:
            output = "\n".join(each.get("content", {}).get("text", "") for each in call.get("content", ())).strip()
            self._console.say(shorten(output, OUTPUT_SHOWN) or status, RED if status == "failed" else DIM)
            if call.get("kind") in WRITES:
                denied = refusals.refusal_in(output)
                self._console.hook(event="PostToolUse", wrote=True, denied=denied)

    def _log(self, call: Json) -> None:
        """A call becomes known bit by bit, and most updates add only output."""
        if (known := (call["toolCallId"], *_tool_and_subject(call))) != self._logged:
            self._logged = known
            call_log.began(*known)
        if call.get("status") in _ENDED:
            call_log.ended(call["toolCallId"])

    async def _permit(self, request: Json) -> Json:
        turn = self.turn or Turn()
        call = _merge(turn, request["toolCall"])  # some name the kind only in an earlier update
        self._log(call)
        if is_question(call):
            question = questions.wording(call.get("rawInput") or {}) or subject(call)
            turn.asked = await asyncio.to_thread(questions.ask_in_inbox, question)
            await self._cancel_turn()
            return {"outcome": "cancelled"}
        decision, what = decide(call, self._config), subject(call)
        if decision is Decision.REFUSE:
            self._console.say(f"Refused: {what}", RED)
            self._console.hook(event="Refused", denied=refusals.one_line(f"Refused: {what}"))
        elif decision is Decision.ASK and not turn.interrupted:
            answer = "y" if what in self._always else await self._console.ask(f"Allow this?\n{what}", _ANSWERS)
            decision = Decision.ALLOW if answer in {"y", "a"} else Decision.REFUSE
            if answer == "a":
                self._always.add(what)
        turn.refused = None if decision is Decision.ALLOW else what
        # Never the "always" options: the CLI would write those into the user's settings.
        wanted = "allow_once" if decision is Decision.ALLOW else "reject_once"
        option = next((each["optionId"] for each in request["options"] if each["kind"] == wanted), None)
        return (
            {"outcome": "selected", "optionId": option} if option and not turn.interrupted else {"outcome": "cancelled"}
        )


def _tool_and_subject(call: Json) -> tuple[str, str]:
    """A title is the tool's name in some CLIs, and its subject in others. The protocol's kind is the same in all."""
    title, arguments = str(call.get("title") or "Tool"), call.get("rawInput")
    about = subject_of(arguments) if isinstance(arguments, dict) else ""
    with suppress(*MISSHAPEN):
        about = about or ", ".join(named_paths(call))
    if tool := _TOOLS.get(call.get("kind", "")):
        return tool, about or title
    return named[1] if (named := _TOOL_IN_TITLE.match(title)) else "Tool", about


def _merge(turn: Turn, update: Json) -> Json:
    call = turn.calls.setdefault(update["toolCallId"], {})
    call |= {key: value for key, value in update.items() if value}
    if not call.get("rawInput"):
        with suppress(LookupError, ValueError):  # Kimi gives the arguments only as the call's first text
            call["rawInput"] = json.loads(call["content"][0]["content"]["text"])
    return call
