"""Qwen Code."""

from teamrun.agents.acp.provider import Acp

QWEN = Acp(
    name="qwen",
    title="Qwen Code",
    command=("qwen", "--acp", "--approval-mode=default"),
    install="npm install -g @qwen-code/qwen-code",
    tested="0.24.4",
    efforts=("none", "low", "medium", "high", "xhigh", "max"),
    compaction="/compress",
    counts="reply",
    variables=lambda _: {"QWEN_CODE_LEGACY_MCP_BLOCKING": "1"},  # or the first prompt goes out without the team tools
)
