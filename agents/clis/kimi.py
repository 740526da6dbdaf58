"""Kimi Code."""

from teamrun.agents.acp.provider import Acp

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
)
