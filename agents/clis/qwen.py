"""Qwen Code."""

from teamrun.agents.acp.provider import Acp
from teamrun.agents.footprint import Folder, Footprint

_TOOLS_THAT_WAIT_FOR_A_PERSON = "ask_user_question,enter_plan_mode,exit_plan_mode"

QWEN = Acp(
    name="qwen",
    title="Qwen Code",
    command=("qwen", "--acp", "--approval-mode=default", f"--exclude-tools={_TOOLS_THAT_WAIT_FOR_A_PERSON}"),
    install="npm install -g @qwen-code/qwen-code",
    tested="0.24.4",
    efforts=("none", "low", "medium", "high", "xhigh", "max"),
    compaction="/compress",
    counts="reply",
    variables=lambda _: {"QWEN_CODE_LEGACY_MCP_BLOCKING": "1"},  # or the first prompt goes out without the team tools
    needs=Footprint(
        folders=(
            Folder(
                default=".qwen",
                moved_by="QWEN_HOME",
                guarded=(
                    *("trustedFolders.json", "QWEN.md"),
                    *("hooks/", "skills/", "agents/", "commands/", "extensions/", "rules/", "workflows/"),
                ),
                settings=("settings.json", ".env"),
            ),
        ),
        hosts=("dashscope.aliyuncs.com", "*.dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", "*.qwen.ai"),
        needless=("rum.aliyuncs.com",),
        variables=("QWEN_*", "DASHSCOPE_*", "BAILIAN_*", "OPENAI_*"),
    ),
)
