"""A bridge's main loop: open the conversation, then take one prompt after another."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from teamrun.agents.bridge import text_tools
from teamrun.agents.bridge.config import COMPACT, COMPACTED, BridgeConfig
from teamrun.agents.bridge.console import BOLD, DIM, RED, Console
from teamrun.domain.errors import TeamrunError
from teamrun.domain.settings import ToolAccess
from teamrun.domain.text import shorten

TOOL_ROUNDS = 25
"""How often in one turn a CLI is run again with the answers to the tools in its reply."""
ANSWER_SHOWN = 300
_ENDS_THE_TURN = (text_tools.COMPLETE, "team_ask")
SomeConfig = TypeVar("SomeConfig", bound=BridgeConfig)


class InterruptedTurnError(Exception):
    """A person or the run stopped the turn."""


def die_if_killed(exit_code: int) -> None:
    """The run tells a CLI that was killed from one that a person quit, so the bridge ends as its CLI did."""
    if exit_code in {-signal.SIGKILL, 128 + signal.SIGKILL}:  # the second, through bubblewrap or a launcher
        os.kill(os.getpid(), signal.SIGKILL)


class Cli(Protocol):
    """The CLI behind a bridge. Its methods raise TeamrunError with the CLI's own words."""

    conversation: str
    tools: ToolAccess

    async def open(self) -> None: ...

    async def turn(self, prompt: str) -> str: ...

    async def compact(self) -> None: ...

    def interrupt(self) -> None: ...


class Conversation:
    def __init__(self, cli: Cli, console: Console, config: BridgeConfig) -> None:
        self._cli, self._console, self._config = cli, console, config

    async def run(self) -> None:
        console = self._console
        console.on_interrupt = self._cli.interrupt
        await self._cli.open()
        resumed = ", resumed" if self._config.conversation else ""
        console.say(f"{self._config.title}{resumed}. Enter sends a line, and Escape interrupts a turn.", DIM)
        state, error_text = "idle", ""
        while True:
            if console.prompts.empty():
                console.report(state, message=error_text)
            prompt = await console.prompts.get()
            console.report("working")
            console.say(f"\n{prompt}\n", BOLD)
            state, error_text = "done", ""
            try:
                await (self._compact() if prompt == COMPACT else self._take_turn(prompt))
                console.say("")
            except InterruptedTurnError:
                console.say("Interrupted.", DIM)
            except TeamrunError as error:
                state, error_text = "error", str(error)
                console.say(error_text, RED)

    async def _compact(self) -> None:
        try:
            await self._cli.compact()
        except TeamrunError as error:  # some refuse a conversation that is still short
            self._console.say(f"It did not compact: {error}", DIM)
        finally:
            self._console.hook(event=COMPACTED, conversation=self._cli.conversation)

    async def _take_turn(self, prompt: str) -> None:
        # Neither kind of CLI acknowledges a prompt, and the receipt must come before any call of the agent's.
        text = prompt
        self._console.hook(event="UserPromptSubmit", conversation=self._cli.conversation, prompt=prompt)
        if self._cli.tools != "mcp" and not prompt.startswith("/"):
            text += f"\n\n{await asyncio.to_thread(text_tools.manual, self._cli.tools)}"
        for _ in range(TOOL_ROUNDS):
            reply = await self._cli.turn(text)
            if self._cli.tools != "reply" or not (text := await self._answer_tools(reply, text)):
                return

    async def _answer_tools(self, reply: str, prompt: str) -> str:
        """What to tell the agent about the calls in its reply, or nothing if its turn is over."""
        answers: list[tuple[bool, str]] = []
        over = False
        for tool, arguments in text_tools.calls_in(reply, prompt):
            if tool == text_tools.COMPLETE and any(not ok for ok, _ in answers):
                ok, answer = False, "Not called, because another call failed. Mend that, then call this again."
            else:
                ok, answer = await asyncio.to_thread(text_tools.call, tool, arguments)
            self._console.say(f"{tool}: {shorten(answer, ANSWER_SHOWN)}", DIM if ok else RED)
            answers.append((ok, f"{tool} {'answered' if ok else 'was refused'}: {answer}"))
            over |= ok and tool in _ENDS_THE_TURN
        return "" if over else "\n\n".join(text for _, text in answers)


def serve(kind: type[SomeConfig], make_cli: Callable[[SomeConfig, Console], Cli]) -> None:
    """A CLI that cannot be opened ends the bridge with its last words, as if it were the console itself."""
    config = kind.model_validate_json(Path(sys.argv[1]).read_bytes())

    async def converse() -> None:
        console = Console(config.hook_command)
        try:
            await Conversation(make_cli(config, console), console, config).run()
        except (TeamrunError, OSError) as error:
            console.say(f"{config.title}: {error}", RED)

    asyncio.run(converse())
    sys.exit(1)
