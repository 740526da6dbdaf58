"""Gemini CLI."""

from teamrun.agents.acp.provider import Acp

GEMINI = Acp(
    name="gemini",
    title="Gemini",
    command=("gemini", "--acp", "--approval-mode=default"),
    install="npm install -g @google/gemini-cli",
    tested="0.72.0",
)
