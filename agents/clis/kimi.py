"""Kimi Code."""

from teamrun.agents.acp.provider import Acp
from teamrun.agents.footprint import Folder, Footprint

KIMI = Acp(
    name="kimi",
    title="Kimi",
    command=("kimi", "acp"),
    install="npm install -g @moonshot-ai/kimi-code",
    tested="2.1.0",
    efforts=("off", "on", "low", "medium", "high", "max"),
    compaction="/compact",
    compacts_later="runs in the background",
    # It never asks before an edit, so only its plan mode keeps it from one.
    mode=lambda request: "plan" if request.read_only else "default",
    needs=Footprint(
        folders=(
            Folder(
                default=".kimi-code",
                moved_by="KIMI_CODE_HOME",
                guarded=("tui.toml", "AGENTS.md", "skills/", "agents/", "plugins/", "bin/"),
                settings=("config.toml", "mcp.json"),
            ),
        ),
        hosts=("api.kimi.com", "auth.kimi.com", "api.kimi.ai", "auth.kimi.ai", "api.moonshot.ai", "api.moonshot.cn"),
        needless=("telemetry-logs.kimi.com", "code.kimi.com"),
        variables=("KIMI_*", "MOONSHOT_*"),
    ),
)
