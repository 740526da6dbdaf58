"""One run from nothing to its results, with nobody to ask."""

import json
import os
import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from teamrun.cli.ci import results
from teamrun.cli.ci.own_home import own_home
from teamrun.cli.ci.signals import Cancellation
from teamrun.cli.client import Client, Json, run_path, start_service
from teamrun.cli.output import emit, say
from teamrun.cli.runs.follow import Exit, Follower, at_its_end, exit_code
from teamrun.cli.runs.rendering import refusal_words, show_outcome
from teamrun.cli.runs.sandboxing import fetch_sandbox
from teamrun.domain.errors import NoSandboxError, TeamrunError, UnavailableError
from teamrun.domain.masking import mask
from teamrun.domain.secrets import in_masking_order, secrets_of
from teamrun.domain.text import as_markdown, fenced
from teamrun.service.temporal import embedded
from teamrun.store.home import Home
from teamrun.store.project import find_project
from teamrun.store.settings import load_settings

Check = Callable[[Client, dict[str, Json], Mapping[str, str]], None]
_FORGOTTEN = "The run had a temporary home, so teamrun's commands do not know it. Take its work with git."
_KEYS = "Give the CLI its key: ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN for Claude Code, OPENAI_API_KEY for Codex."


@contextmanager
def _without_workflow_commands(*, err: bool) -> Iterator[None]:
    """GitHub's runner obeys lines such as `::add-mask::`, and agents write much of what is printed."""
    token = secrets.token_hex(16) if os.environ.get("GITHUB_ACTIONS") else None
    if token:
        say(f"::stop-commands::{token}", err=err)
    try:
        yield
    finally:
        if token:
            say(f"::{token}::", err=err)


def _needs(run: Json) -> list[str]:
    """Without the usual remedies, whose commands would find no run."""
    needs = [f"Step {question['step']} asks: {question['text']}" for question in run["questions"]]
    for stall in run["stalls"]:
        needs += [stall["meaning"], stall["detail"], _KEYS * (stall["reason"] == "login")]
    needs += [f"{refusal_words(each)} To allow it, add --allow {each['name']}." for each in run["refusals"]]
    return list(filter(None, needs))


def _without_commands(note: str, run: Json) -> str:
    """Without the sentences that suggest a command on the run, which would not find it."""
    sentences = re.split(r"(?<=\.)(?=\s)", note)
    return "".join(each for each in sentences if not re.search(rf"`teamrun [\w-]+ {run['id']}", each)).strip()


def _without_commands_in(run: Json) -> Json:
    landing = run["landing"] and run["landing"] | {"note": _without_commands(run["landing"]["note"], run)}
    return run | {"keptWork": [_without_commands(note, run) for note in run["keptWork"]], "landing": landing}


class Job:
    def __init__(self, output: Path, *, as_json: bool) -> None:
        self._cancellation = Cancellation()
        self._results = results.Results(output)
        self._as_json = as_json
        self._secrets = in_masking_order(each for name, value in os.environ.items() for each in secrets_of(name, value))

    def run(self, launch: dict[str, Json], check: Check, *, merge: bool) -> Exit:
        """`check` refuses a faulty launch before anything is started."""
        try:
            project = find_project(Path(launch["folder"]))
            if launch["workspace"] == "auto" and load_settings(Home.from_environment(), project).setup:
                launch = launch | {"workspace": "worktree"}  # only there does the set-up run
            with own_home(project) as env, _without_workflow_commands(err=self._as_json):
                client, launch = Client(), launch | {"trust": True}
                check(client, launch, env)
                try:
                    return self._see_through(client, self._start(client, launch | {"env": env}), merge=merge)
                except UnavailableError:
                    self._keep_logs(client.home.logs, "teamrun")
                    raise
        except TeamrunError as error:
            results.add_to_summary(f"## teamrun could not run the team\n\n{fenced(str(error))}")
            raise

    def _start(self, client: Client, launch: dict[str, Json]) -> Json:
        with self._cancellation.interrupting():
            embedded.binary(client.home, os.environ)
            if not launch.get("noSandbox"):
                fetch_sandbox(client)
        start_service(client.home)
        try:
            with self._cancellation.interrupting():
                return client.post("/api/runs", launch)
        except NoSandboxError as error:
            raise TeamrunError(
                f"{error}\nOr add --no-sandbox, if the job holds nothing that agents must not have."
            ) from None

    def _see_through(self, client: Client, run: Json, *, merge: bool) -> Exit:
        for warning in run["warnings"]:
            say(f"Warning: {warning}", "yellow", err=self._as_json)
        client.post(run_path(run["id"], "finish"), {"onceEnded": True, "merge": merge})
        try:
            with self._cancellation.interrupting():
                run = Follower(client, run, as_json=self._as_json, asks=False).follow()
        except KeyboardInterrupt:
            code, remarks = Exit.FAILED, ["The job was interrupted, so the run was cancelled."]
        else:
            code, remarks = exit_code(run), list(filter(None, [run["unfinishedBecause"]]))
            if code is Exit.NEEDS_A_PERSON:
                remarks += ["The run needed a person, so it was cancelled.", *_needs(run)]
        closed = self._close(client, run)
        is_whole = self._deliver(client, mask(closed, self._secrets), remarks)  # its task and inputs may hold some
        return Exit.FAILED if code is Exit.DONE and not is_whole else code

    def _close(self, client: Client, run: Json) -> Json:
        """A run that has failed does not finish itself."""
        if at_its_end(run) and not run["unfinishedBecause"]:
            with suppress(TeamrunError):
                client.post(run_path(run["id"], "finish"))
        if client.get(run_path(run["id"]))["status"] not in {"finished", "cancelled"}:
            client.post(run_path(run["id"], "cancel"))
        return client.get(run_path(run["id"]))

    def _deliver(self, client: Client, run: Json, remarks: list[str]) -> bool:
        """Whether there is a patch."""
        patch: bytes | None = None
        try:
            patch = client.get(run_path(run["id"], "patch"))
        except TeamrunError as error:
            remarks.append(str(error))
        report = client.get(run_path(run["id"], "report"))["markdown"]
        logs = client.home.check_logs(run["id"])
        report = report.replace(as_markdown(f"{logs}/"), "check-")  # as they are named among the results
        for note in run["keptWork"]:
            report = report.replace(as_markdown(note), as_markdown(_without_commands(note, run)))
        run, remarks = _without_commands_in(run), [_without_commands(each, run) for each in remarks]
        report = "\n\n".join([fenced("\n".join(remarks)), report]) if remarks else report
        report = f"{report.rstrip()}\n\n{_FORGOTTEN}\n"
        results.add_to_summary(report, patch or b"")
        self._results.write(results.REPORT, report.encode(errors="replace"))
        self._results.write(results.RUN, json.dumps(run, indent=2))
        if patch is not None:
            self._results.write(results.PATCH, patch)
        self._keep_logs(logs, "check")

        emit(run | {"remarks": remarks}, self._as_json, lambda: show_outcome(run))
        for remark in remarks:
            say(remark, "yellow", err=self._as_json)
        say(f"The results are in {self._results.folder}. {_FORGOTTEN}", "bold", err=self._as_json)
        return patch is not None

    def _keep_logs(self, folder: Path, kind: str) -> None:
        for log in folder.glob("*.log"):
            self._results.write(f"{kind}-{log.name}", mask(log.read_bytes(), self._secrets))
