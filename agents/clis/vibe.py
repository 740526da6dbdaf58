"""Mistral Vibe."""

from teamrun.agents.acp.provider import Acp

VIBE = Acp(
    name="vibe",
    title="Mistral Vibe",
    command=("vibe-acp",),
    install="uv tool install mistral-vibe",
    tested="3.0.2",
    compaction="/compact",
    counts="conversation",
    mode=lambda _: "ask",
    # Set through the protocol, a model or an effort is written into the user's config.toml.
    variables=lambda request: {"VIBE_ACTIVE_MODEL": request.model} if request.model else {},
    model_at_launch=True,
)
