"""One ACP agent: its process, its session and its turns.

Messages stay plain JSON, because agents stray from the protocol's schema in fields that do not matter here.
"""

import asyncio
import json
import os
import re
import shutil

from acp.connection import Connection
from acp.exceptions import RequestError

from teamrun.agents.acp.client import Client, Json, Turn
from teamrun.agents.acp.config import AcpConfig
from teamrun.agents.acp.usage_log import UsageLog
from teamrun.agents.bridge import text_tools
from teamrun.agents.bridge.console import DIM, RED, Console
from teamrun.agents.bridge.conversation import InterruptedTurnError, die_if_killed
from teamrun.agents.provider import MCP_SERVER, MCP_URL_VARIABLE, NO_TOOLS, TOKEN_VARIABLE, TOOLS_LISTED
from teamrun.domain.errors import TeamrunError
from teamrun.domain.settings import McpServer, ToolAccess
from teamrun.host.log_files import last_words

PROTOCOL_VERSION = 1
AUTH_REQUIRED = -32000
LAST_WORDS_BYTES = 2000
POLL_SECONDS = 0.2
REFUSALS_PER_TURN = 5
_AFTER_A_REFUSAL = "This was refused, so carry on without it:\n{}"


class LoginNeededError(TeamrunError):
    """The CLI is signed out."""


def _server(name: str, server: McpServer, given: dict[str, str]) -> Json:
    """`given` are the headers of a server at a URL, or the variables of a command."""
    listed = [{"name": key, "value": value} for key, value in given.items()]
    if server.url:
        return {"type": "http", "name": name, "url": server.url, "headers": listed}
    return {
        "name": name,
        "command": shutil.which(server.command or "") or server.command,
        "args": server.args,
        "env": listed,
    }


def _choices(option: Json) -> list[str]:
    return [each["value"] for group in option.get("options", ()) for each in group.get("options", [group])]


class Session:
    _connection: Connection

    def __init__(self, config: AcpConfig, console: Console) -> None:
        self.conversation = config.conversation or ""
        self.tools: ToolAccess = config.tools or "mcp"
        self._config, self._console = config, console
        self._usage_log = UsageLog(config)
        self._client = Client(config, console, self._usage_log, self._cancel_turn)
        self._options: list[Json] = []
        self._listed = config.scratch / TOOLS_LISTED
        self._tasks: list[asyncio.Task[None]] = []

    async def open(self) -> None:
        await asyncio.to_thread(text_tools.listing)  # waits out a restart of the service, as some CLIs would not
        self._listed.unlink(missing_ok=True)
        await self._start()
        agent = await self._request("initialize", protocolVersion=PROTOCOL_VERSION, clientCapabilities={})
        can = agent.get("agentCapabilities") or {}
        if not self._config.tools and not (can.get("mcpCapabilities") or {}).get("http"):
            self.tools = "reply"
        while True:
            try:
                await self._open_session(can)
                break
            except LoginNeededError as error:
                await self._sign_in(error, agent.get("authMethods") or [])
        if self._config.connect_seconds is not None:
            await self._wait_for_team_tools(self._config.connect_seconds)
        if self._config.mode:
            await self._request("session/set_mode", sessionId=self.conversation, modeId=self._config.mode)
        # Also after a load, which makes some CLIs forget them.
        if (model := self._config.model) and not await self._set("model", model):
            await self._request("session/set_model", sessionId=self.conversation, modelId=model)
            self._usage_log.model = model
        if (effort := self._config.effort) and not await self._set("thought_level", effort):
            raise TeamrunError("This model has no reasoning effort. Remove `effort` from the step.")

    async def _wait_for_team_tools(self, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                while not self._listed.exists():  # noqa: ASYNC110 - another process makes the file
                    await asyncio.sleep(POLL_SECONDS)
        except TimeoutError:
            raise TeamrunError(NO_TOOLS) from None

    async def _start(self) -> None:
        log, pipe = self._config.scratch / "cli-errors.log", asyncio.subprocess.PIPE
        with log.open("wb") as errors:
            # In a session of its own it cannot open the terminal, and so cannot take keys or draw over the bridge.
            process = await asyncio.create_subprocess_exec(
                *self._config.argv, stdin=pipe, stdout=pipe, stderr=errors, start_new_session=True
            )
        assert process.stdin  # noqa: S101 - it is a pipe
        self._connection = Connection(self._client.handle, process.stdin, process.stdout)

        async def end_with_it() -> None:
            while process.returncode is None:  # noqa: ASYNC110 - wait() would also wait for children that hold its pipes
                await asyncio.sleep(POLL_SECONDS)
            ended = f"{self._config.title} exited with code {process.returncode}, and printed no error."
            self._console.say(last_words(log, LAST_WORDS_BYTES) or ended, RED)
            log.unlink(missing_ok=True)
            die_if_killed(process.returncode)
            os._exit(abs(process.returncode) or 1)

        self._tasks.append(asyncio.create_task(end_with_it()))

    async def _request(self, method: str, **params: object) -> Json:
        try:
            return await self._connection.send_request(method, params) or {}
        except RequestError as error:
            words = f"{error} {json.dumps(error.data) if error.data else ''}".strip()
            if error.code == AUTH_REQUIRED and method != "session/prompt":
                raise LoginNeededError(words) from None
            raise TeamrunError(words) from None
        except ConnectionError:
            await self._tasks[0]  # the CLI is ending, and the bridge ends with it
            raise

    async def _open_session(self, can: Json) -> None:
        env = {name: os.environ[name] for name in self._config.sandbox_variables if name in os.environ}
        servers = [_server(name, each, {} if each.url else env) for name, each in self._config.servers.items()]
        if self.tools == "mcp":
            token = {"Authorization": f"Bearer {os.environ[TOKEN_VARIABLE]}"}
            servers.append(_server(MCP_SERVER, McpServer(url=os.environ[MCP_URL_VARIABLE]), token))
        place = {"cwd": str(self._config.workspace), "mcpServers": servers}
        if self.conversation:
            method = "session/load" if can.get("loadSession") else "session/resume"
            session = await self._request(method, sessionId=self.conversation, **place)
        else:
            session = await self._request("session/new", **place)
            self.conversation = session["sessionId"]
        self._options = session.get("configOptions") or []
        self._usage_log.model = (session.get("models") or {}).get("currentModelId")
        self._usage_log.note_options(self._options)

    async def _sign_in(self, error: LoginNeededError, methods: list[Json]) -> None:
        numbered = {str(number): method for number, method in enumerate(methods, 1)}
        choices = {"r": "try again"} | {number: method["name"] for number, method in numbered.items()}
        question = f"{self._config.title} needs you to sign in: {error}\nDo so in another terminal, or choose a way."
        if method := numbered.get(await self._console.ask(question, choices, kind="auth") or ""):
            self._console.say(method.get("description") or method["name"], DIM)
            try:
                await self._request("authenticate", methodId=method["id"])
            except TeamrunError as failure:
                self._console.say(str(failure), RED)

    async def _set(self, category: str, value: str) -> bool:
        """Whether the session has such an option."""
        option = next((each for each in self._options if category in {each.get("category"), each["id"]}), None)
        if option and option.get("currentValue") != value:
            try:
                answer = await self._request(
                    "session/set_config_option", sessionId=self.conversation, configId=option["id"], value=value
                )
            except TeamrunError as error:
                offered = ", ".join(_choices(option)[:40])
                raise TeamrunError(f'It does not take "{value}" ({error}). Use one of: {offered}.') from None
            self._options = answer.get("configOptions") or self._options
            self._usage_log.note_options(self._options)
        return option is not None

    async def _prompt(self, text: str) -> Turn:
        self._client.turn = turn = Turn()
        try:
            blocks = [{"type": "text", "text": text}]
            ending = await self._request("session/prompt", sessionId=self.conversation, prompt=blocks)
            self._usage_log.turn_ended(self.conversation, ending)
        except TeamrunError:
            if not turn.interrupted:
                raise
        if turn.interrupted:
            raise InterruptedTurnError
        return turn

    async def turn(self, prompt: str) -> str:
        self._usage_log.turn_began(prompt)
        self._console.hook(event="Turn", transcript_path=str(self._usage_log.file))
        turn = await self._prompt(prompt)
        for _ in range(REFUSALS_PER_TURN):
            if turn.asked:
                turn = await self._prompt(turn.asked)
            elif turn.refused:  # several CLIs end the turn at a refusal, and never tell the model
                turn = await self._prompt(_AFTER_A_REFUSAL.format(turn.refused))
        reply = "".join(turn.reply)
        if self._config.error_reply and (failure := re.search(self._config.error_reply, reply)):
            raise TeamrunError(failure[0])
        if not (reply or turn.calls or prompt.startswith("/")):
            raise TeamrunError("The turn ended without an answer. Its model may have failed.")
        if self.tools == "mcp" and not self._listed.exists():
            self._console.say("It has not connected to the team tools, so it will call them in its replies.", RED)
            self.tools = "reply"
        return reply

    async def compact(self) -> None:
        if not self._config.compaction:
            raise TeamrunError("it has no command for that.")
        turn = await self._prompt(self._config.compaction)
        while turn.reply and self._config.compacts_later and re.search(self._config.compacts_later, turn.reply[-1]):
            if turn.interrupted:
                raise InterruptedTurnError
            await asyncio.sleep(POLL_SECONDS)

    def interrupt(self) -> None:
        if self._client.turn:
            self._client.turn.interrupted = True
            self._tasks[1:] = [asyncio.create_task(self._cancel_turn())]

    async def _cancel_turn(self) -> None:
        await self._connection.send_notification("session/cancel", {"sessionId": self.conversation})
