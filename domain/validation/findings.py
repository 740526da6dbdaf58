"""What a check reports, and where."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import cached_property

from teamrun.domain.model import Model
from teamrun.domain.team import Edge, Node, Team
from teamrun.domain.validation.naming import for_the_canvas, for_the_file, title_of

Location = tuple[str | int, ...]
"""Keys and positions from the top of a document, such as `("nodes", 2, "provider")`."""


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Code(StrEnum):
    UNREADABLE = "unreadable"
    SYNTAX = "syntax"
    DUPLICATE_KEY = "duplicate-key"
    UNKNOWN_KEY = "unknown-key"
    MISSING_KEY = "missing-key"
    BAD_VALUE = "bad-value"
    TOO_LARGE = "too-large"
    BAD_ID = "bad-id"
    DUPLICATE_ID = "duplicate-id"
    MISPLACED_FIELD = "misplaced-field"
    UNKNOWN_PROVIDER = "unknown-provider"
    UNKNOWN_EFFORT = "unknown-effort"
    UNKNOWN_INPUT = "unknown-input"
    UNKNOWN_TEAM = "unknown-team"
    BAD_CALL = "bad-call"
    BAD_ITEMS = "bad-items"
    NO_START = "no-start"
    SEVERAL_STARTS = "several-starts"
    NO_END = "no-end"
    UNKNOWN_STEP = "unknown-step"
    INTO_START = "into-start"
    OUT_OF_END = "out-of-end"
    DUPLICATE_CONNECTION = "duplicate-connection"
    SAME_CONDITION = "same-condition"
    CONTRADICTION = "contradiction"
    INVALID_FAN_OUT = "invalid-fan-out"
    NO_WAY_OUT = "no-way-out"
    JOIN_LOOP = "join-loop"
    NO_PATH = "no-path"

    FLAG_SPACES = "flag-spaces"
    CHECK_FLAG = "check-flag"
    START_CONDITION = "start-condition"
    OPEN_CASE = "open-case"
    EQUAL_MATCH = "equal-match"
    UNREACHABLE = "unreachable"
    ENDLESS = "endless"
    SHARED_TREE = "shared-tree"
    NO_EFFECT = "no-effect"
    NO_CONVENTIONS = "no-conventions"
    NO_SKILL = "no-skill"
    UNKNOWN_PLACEHOLDER = "unknown-placeholder"

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self in _WARNINGS else Severity.ERROR


_WARNINGS = {
    Code.FLAG_SPACES,
    Code.CHECK_FLAG,
    Code.START_CONDITION,
    Code.OPEN_CASE,
    Code.EQUAL_MATCH,
    Code.UNREACHABLE,
    Code.ENDLESS,
    Code.SHARED_TREE,
    Code.NO_EFFECT,
    Code.NO_CONVENTIONS,
    Code.NO_SKILL,
    Code.UNKNOWN_PLACEHOLDER,
}


class Finding(Model):
    severity: Severity
    code: Code
    message: str
    """Names the step or connection, the fault and the remedy."""
    problem: str = ""
    """The fault and the remedy as the canvas words them: steps by their titles, and keys in plain words."""
    node: str | None = None
    """The id of the step."""
    edge: int | None = None
    """The position of the connection in `edges`, from 0."""
    location: Location = ()
    line: int | None = None
    """In the team's file, from 1."""

    @classmethod
    def at(cls, location: Location, code: Code, message: str, **place: str | int | None) -> "Finding":
        words = {"message": for_the_file(message), "problem": for_the_canvas(message, {})}
        return cls.model_validate({"severity": code.severity, "code": code, "location": location, **words, **place})

    def of(self, subject: str) -> "Finding":
        """With the name of its step or connection in front. The canvas names that by itself."""
        return self.model_copy(update={"message": f"{subject}: {self.message}"})

    def describe(self, file: object) -> str:
        """As compilers print it, so that editors and terminals can jump to the line."""
        return f"{file}{f':{self.line}' if self.line else ''}: {self.severity}: {self.message}"


def name_step(step: object) -> str:
    return f"Step '{step}'"


def name_connection(source: object, target: object) -> str:
    return f"Connection {source} -> {target}"


class Findings:
    """Collects findings, tying each to its step or connection."""

    def __init__(self, team: Team) -> None:
        self.all: list[Finding] = []
        self._team = team
        # By identity: duplicates are equal, and each has its own place.
        self._positions = {id(part): i for parts in (team.nodes, team.edges) for i, part in enumerate(parts)}

    @cached_property
    def _titles(self) -> Mapping[str, str]:
        return {node.id: title_of(dict(node)) for node in self._team.nodes}

    def _worded(self, location: Location, code: Code, message: str, **place: str | int) -> Finding:
        problem = for_the_canvas(message, self._titles)
        return Finding.at(location, code, message, problem=problem, **place)

    def on_team(self, code: Code, message: str, *within: str | int) -> None:
        self.all.append(self._worded(within, code, message))

    def on_step(self, node: Node, code: Code, message: str, *within: str | int) -> None:
        location = ("nodes", self._positions[id(node)], *within)
        self.all.append(self._worded(location, code, message, node=node.id).of(name_step(node.id)))

    def within(self, node: Node, findings: Iterable[Finding], key: str, skipping: int = 0) -> None:
        """Findings about what a step holds under a key. `skipping` leaves out the first parts of their locations."""
        for each in findings:
            self.on_step(node, each.code, f"in its {key}: {each.message}", key, *each.location[skipping:])
            self.all[-1].problem = each.problem

    def on_connection(self, edge: Edge, code: Code, message: str, *within: str | int) -> None:
        position = self._positions[id(edge)]
        finding = self._worded(("edges", position, *within), code, message, edge=position)
        self.all.append(finding.of(name_connection(edge.source, edge.target)))
