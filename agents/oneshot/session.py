"""A conversation with a command that is run once for each turn. The turn ends when the command does."""

import asyncio
import codecs
import os
import re
import signal
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path

from teamrun.agents.bridge.console import Console
from teamrun.agents.bridge.conversation import InterruptedTurnError, die_if_killed
from teamrun.agents.oneshot.provider import OneShotConfig
from teamrun.domain.errors import TeamrunError
from teamrun.domain.settings import ToolAccess
from teamrun.domain.text import printable
from teamrun.host.log_files import last_words
from teamrun.store.files import write_atomically

RECALLED_BYTES = 60_000
ARGUMENT_BYTES = 120_000
"""The size up to which a prompt can be an argument on Linux."""
ERROR_CHARACTERS = 500
POLL_SECONDS = 0.05
_PLACEHOLDER = re.compile(r"\{(prompt|promptFile|conversation)\}")


class Session:
    def __init__(self, config: OneShotConfig, console: Console) -> None:
        self.conversation = config.conversation or ""
        self.tools: ToolAccess = config.tools or "reply"
        self._config, self._console = config, console
        self._places = {name for word in config.argv for name in _PLACEHOLDER.findall(word)}
        self._process: subprocess.Popen[bytes] | None = None
        self._interrupted = False

    @property
    def _transcript(self) -> Path:
        return self._config.scratch / f"transcript-{uuid.uuid5(uuid.NAMESPACE_OID, self.conversation)}.txt"

    async def open(self) -> None:
        if not self.conversation and self._config.new_conversation:
            printed = await self._run(self._config.new_conversation, Path(os.devnull))
            self.conversation = "".join(printed.split()[-1:])
        self.conversation = self.conversation or str(uuid.uuid4())

    async def turn(self, prompt: str) -> str:
        self._interrupted = False
        if self._config.asks:
            question = f"Let {self._config.title} take this turn? It cannot ask you before each thing that it does."
            if await self._console.ask(question, {"y": "allow", "n": "refuse"}) != "y":
                raise InterruptedTurnError
        text = prompt
        if earlier := last_words(self._transcript, RECALLED_BYTES):
            text = f"The conversation so far:\n\n{earlier}\n\n# Now\n{prompt}"
        self._remember(f"# You were told\n{prompt}")
        file = self._config.scratch / "prompt.txt"
        write_atomically(file, text)
        values = {
            "prompt": text if len(text.encode()) < ARGUMENT_BYTES else f"Your prompt is in {file}. Read all of it.",
            "promptFile": str(file),
            "conversation": self.conversation,
        }
        argv = [_PLACEHOLDER.sub(lambda found: values[found[1]], word) for word in self._config.argv]
        stdin = Path(os.devnull) if self._places & {"prompt", "promptFile"} else file
        try:
            reply = (await self._run(argv, stdin)).replace(text, "")  # some echo the prompt
        finally:
            self._console.hook(event="PostToolUse", wrote=not self._config.read_only)
        self._remember(f"# You replied\n{reply}")
        return reply

    def _remember(self, text: str) -> None:
        if "conversation" not in self._places:
            with self._transcript.open("a") as transcript:
                transcript.write(f"{text}\n\n")

    async def _run(self, argv: list[str], stdin: Path) -> str:
        """The program's output. It goes through a file, so that a child left running holds nothing up."""
        log = self._config.scratch / "output.log"
        log.unlink(missing_ok=True)
        decoder, printed = codecs.getincrementaldecoder("utf-8")(errors="replace"), ""
        with stdin.open("rb") as given, log.open("ab") as output, log.open("rb") as shown:
            log.unlink()
            self._process = process = subprocess.Popen(  # noqa: ASYNC220 - it is polled
                argv, stdin=given, stdout=output, stderr=output, start_new_session=True
            )
            ended = False
            while not ended:
                await asyncio.sleep(POLL_SECONDS)
                ended = process.poll() is not None
                printed += (text := decoder.decode(shown.read()))
                self._console.stream(text)
        self._process, printed = None, printable(printed)
        if self._interrupted:
            raise InterruptedTurnError
        die_if_killed(process.returncode)
        if process.returncode:
            raise TeamrunError(f"It exited with code {process.returncode}: {printed[-ERROR_CHARACTERS:].strip()}")
        return printed

    async def compact(self) -> None:
        raise TeamrunError("it has no command for that.")

    def interrupt(self) -> None:
        """Ends the turn's process: with SIGTERM, and with SIGKILL at a second interrupt."""
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL if self._interrupted else signal.SIGTERM)
            self._interrupted = True
