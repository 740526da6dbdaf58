"""The names under which Temporal lists runs."""

SEARCH_ATTRIBUTE_NAMES = ("TeamRunStatus", "TeamRunTeam", "TeamRunProject", "TeamRunStep", "TeamRunMachine")
