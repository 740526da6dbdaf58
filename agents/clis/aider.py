"""Aider. It has no tools: it edits files from its reply, and calls the team tools from there too."""

import os

from teamrun.agents import programs
from teamrun.agents.bridge.provider import long_options
from teamrun.agents.footprint import MODEL_SERVICES, Folder, Footprint
from teamrun.agents.oneshot.provider import OneShot
from teamrun.agents.provider import LaunchRequest
from teamrun.store.files import write_atomically

FILES_LISTED = 1000
_IDENTITY = "'user.name=Aider' 'user.email=aider@example.invalid'"
_SWITCHED_OFF = (
    *("pretty", "fancy-input", "auto-commits", "dirty-commits", "gitignore", "check-update", "show-release-notes"),
    *("show-model-warnings", "check-model-accepts-settings", "detect-urls", "suggest-shell-commands"),
)


def _arguments(request: LaunchRequest) -> list[str]:
    # Its own map of the repository keeps a cache in the workspace, so it gets a list of the files instead.
    files = request.scratch / "files-in-the-repository.txt"
    write_atomically(files, os.fsencode("\n".join(programs.tracked_files(request.workspace)[:FILES_LISTED])))
    return [
        *(f"--no-{switch}" for switch in _SWITCHED_OFF),
        *long_options(
            message_file="{promptFile}",
            chat_history_file=f"{request.scratch}/{{conversation}}.md",
            input_history_file=f"{request.scratch}/input-history",
            # The format `whole` would take the block that calls a tool for a file.
            edit_format="ask" if request.read_only else "diff",
            max_chat_history_tokens="60000",  # by itself it would sum up even the brief before the next turn
            map_tokens="0",
            read=str(files),
            model=request.model,
            reasoning_effort=request.effort,
        ),
    ]


AIDER = OneShot(
    name="aider",
    title="Aider",
    command=("aider", "--yes-always", "--restore-chat-history", "--stream", "--disable-playwright"),
    install="uv tool install --python 3.12 aider-chat",
    tested="0.86.2",
    efforts=("low", "medium", "high"),
    arguments=_arguments,
    variables=lambda request: {
        "COLUMNS": "100000",  # or it wraps the lines of a reply that was not streamed
        # It never commits here, but would write a made-up identity into a repository that has none.
        "GIT_CONFIG_PARAMETERS": f"{request.env.get('GIT_CONFIG_PARAMETERS', '')} {_IDENTITY}".lstrip(),
    },
    needs=Footprint(
        folders=(Folder(default=".aider", settings=("oauth-keys.env",)),),
        settings=(".aider.conf.yml", ".aider.model.settings.yml", ".env"),
        hosts=tuple(MODEL_SERVICES.values()),
        needless=("raw.githubusercontent.com", "posthog.com"),
        variables=("AIDER_*", "OLLAMA_*", *MODEL_SERVICES),
    ),
)
