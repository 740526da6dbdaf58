"""Mistral Vibe."""

from teamrun.agents.acp.provider import Acp
from teamrun.agents.footprint import Folder, Footprint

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
    needs=Footprint(
        folders=(
            Folder(
                default=".vibe",
                moved_by="VIBE_HOME",
                writable=("logs/",),
                first_files={"trusted_folders.toml": ""},
                settings=("config.toml", ".env"),
            ),
        ),
        hosts=("api.mistral.ai", "console.mistral.ai"),
        variables=("MISTRAL_*", "VIBE_*"),
    ),
)
