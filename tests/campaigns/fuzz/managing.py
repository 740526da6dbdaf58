"""Calls of the management tools, each with one awkward value."""

from teamrun.cli.management.server import TOOLS, arguments_of
from tests.campaigns.fuzz.confinement import AWKWARD, ODD_ITEMS

_LEFT_OUT = {"check", "setup", "source", "issue", "waitSeconds", "wait_seconds"}
"""They name a command or a URL, or would make the call wait."""


def _fields(tool):
    return {field.alias or name for name, field in arguments_of(tool).model_fields.items()}


def calls():
    """The tool, and the field with its value. The rest is left to `usual`."""
    for name, tool in TOOLS.items():
        for field in sorted(_fields(tool) - _LEFT_OUT):
            yield from ((name, field, odd) for odd in (*AWKWARD, *ODD_ITEMS * (field == "items")))


def usual(tool, known):
    given = {
        "run": known["run"][0],
        "item": "build/a",
        "action": "retry",
        "items": ["More"],
        "text": "Words.",
        "team": "asking",
        "teamIds": ["asking"],
        "team_slug": "phased",
        "phase_name": "a",
        "task": "Do it.",
        "title": "Ours",
        "ticket": known["ticket"][0],
        "tickets": known["ticket"],
        "waitSeconds": 0,
        "wait_seconds": 0,
    }
    return {name: given[name] for name in _fields(TOOLS[tool]) & given.keys()}
