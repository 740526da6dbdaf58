"""Grok."""

from teamrun.agents.acp.provider import Acp
from teamrun.agents.footprint import CLAUDES_INSTRUCTIONS, Folder, Footprint

GROK = Acp(
    name="grok",
    title="Grok",
    command=("grok", "agent", "--no-leader", "stdio"),
    install="npm install -g @xai-official/grok",
    tested="1.0.41",
    efforts=("minimal", "low", "medium", "high", "xhigh"),
    connect_seconds=30,
    compaction="/compact",
    variables=lambda _: {"GROK_ASK_USER_QUESTION": "0"},  # that tool would wait for a person
    needs=Footprint(
        folders=(
            Folder(
                default=".grok",
                moved_by="GROK_HOME",
                guarded=(
                    *(
                        "requirements.toml",
                        "trusted_folders.toml",
                        "sandbox.toml",
                        "pager.toml",
                        "lsp.json",
                        "hooks-paths",
                    ),
                    *("AGENTS.md", "hooks/", "skills/", "agents/", "commands/", "plugins/", "rules/", "workflows/"),
                    *("installed-plugins/", "bin/", "vendor/", "completions/"),
                ),
                settings=("config.toml", "managed_config.toml"),
            ),
        ),
        borrows=CLAUDES_INSTRUCTIONS,
        hosts=("api.x.ai", "auth.x.ai", "cli-chat-proxy.grok.com"),
        variables=("GROK_*", "XAI_*"),
    ),
)
