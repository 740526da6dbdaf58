"""Grok."""

from teamrun.agents.acp.provider import Acp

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
)
