"""The JSON Schema of a team file, for editors. `team.schema.json` beside this file is its output."""

from pathlib import Path
from typing import Any

from teamrun.domain.team import Team

SHIPPED_SCHEMA = Path(__file__).with_name("team.schema.json")


def team_schema() -> dict[str, Any]:
    schema = Team.model_json_schema()
    schema["properties"]["$schema"] = {"type": "string", "description": "Where an editor finds this schema."}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
