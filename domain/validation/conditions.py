"""Checks of the conditions on the connections out of each step."""

from itertools import product

from teamrun.domain.flags import CHECK_TIMED_OUT, NEEDS_INPUT, describe, skeleton, spell
from teamrun.domain.graph import Graph
from teamrun.domain.routing import route, specificity, tested_flags
from teamrun.domain.team import CommandStep, Edge, Node, StartNode, Team, WorkStep, check_key
from teamrun.domain.team_parts import Check
from teamrun.domain.validation.cases import BOOLEANS, Case, TooIntricateError, agree, cases_of, find_open_case
from teamrun.domain.validation.connections import meaning
from teamrun.domain.validation.findings import Code, Findings
from teamrun.domain.validation.naming import mention


def check_conditions(team: Team, found: Findings) -> None:
    graph = Graph(team)
    for edge in team.edges:
        _check_terms(edge, found)
    for node in graph.nodes.values():
        conditional = [edge for edge in graph.leaving(node.id) if edge.when]
        if isinstance(node, StartNode):
            for edge in conditional:
                message = "no flag is set at the start, so its condition never holds. Remove `when`."
                found.on_connection(edge, Code.START_CONDITION, message, "when")
            continue
        _check_flag_of_check(node, conditional, found)
        _check_ties(conditional, found)
        if conditional and not graph.fallbacks(node.id):
            _check_coverage(node, conditional, found)


def _spaces_round(flag: str) -> str:
    return f"the flag name {flag!r} has spaces round it. Write {flag.strip()!r}."


def _check_terms(edge: Edge, found: Findings) -> None:
    for flag in tested_flags([edge]):
        if flag != flag.strip():
            found.on_connection(edge, Code.FLAG_SPACES, _spaces_round(flag), "when")
        if flag == NEEDS_INPUT:
            message = f"{NEEDS_INPUT} parks the run by itself and never routes. Test another flag."
            found.on_connection(edge, Code.NO_EFFECT, message, "when")
    if edge.when and not cases_of(edge):
        message = f"{edge.condition} can never hold, as a flag has one value. Remove a term, or set `match: any`."
        found.on_connection(edge, Code.CONTRADICTION, message, "when")


def _check_flag_of_check(node: Node, edges: list[Edge], found: Findings) -> None:
    if not (isinstance(node, WorkStep) and node.check):
        return
    written = (node.own_check or Check(command=":")).flag
    if written != written.strip():
        found.on_step(node, Code.FLAG_SPACES, _spaces_round(written), check_key(node), "flag")
    for edge in edges:
        for term in edge.when:
            if term.flag == written and spell(term.equals) not in BOOLEANS:
                message = f"the check sets {written} to true or false, never to {term.equals!r}. Write true or false."
                found.on_connection(edge, Code.CHECK_FLAG, message, "when")
            elif term.flag.strip() != written.strip() and skeleton(term.flag) == skeleton(written):
                message = f"the check sets {written}, not {term.flag}. Use one spelling."
                found.on_connection(edge, Code.CHECK_FLAG, message, "when")
            elif isinstance(node, CommandStep) and term.flag not in {written, CHECK_TIMED_OUT}:
                message = f"a command step sets only {written}, so {term.flag} is never set here. Test {written}."
                found.on_connection(edge, Code.CHECK_FLAG, message, "when")


def _check_ties(edges: list[Edge], found: Findings) -> None:
    for position, edge in enumerate(edges):
        for earlier in edges[:position]:
            if tie := _find_tie(earlier, edge, edges):
                message = (
                    f"with {describe(dict(tie))} it matches as well as the connection to {mention(earlier.target)}, "
                    "which is written first and wins. Add a term to the one that should win."
                )
                found.on_connection(edge, Code.EQUAL_MATCH, message, "when")
                break


def _find_tie(earlier: Edge, later: Edge, edges: list[Edge]) -> Case | None:
    if specificity(earlier) != specificity(later) or earlier.target == later.target:
        return None
    if meaning(earlier) == meaning(later):  # an error, reported with the duplicates
        return None
    for one, other in product(cases_of(earlier), cases_of(later)):
        # A cut-off takes only a connection that tests for it.
        if agree(one, other) and (one.get(CHECK_TIMED_OUT) == "true") == (other.get(CHECK_TIMED_OUT) == "true"):
            both = one | other
            return both if route(edges, dict(both))[0] is earlier else None
    return None


def _check_coverage(node: Node, edges: list[Edge], found: Findings) -> None:
    remedy = "The run would stall there. Add a connection for that case, or one with no condition."
    # A cut-off check has a stall of its own, and needs no connection.
    given = {CHECK_TIMED_OUT: "false"} if isinstance(node, WorkStep) and node.check else {}
    try:
        case = find_open_case([case for edge in edges for case in cases_of(edge)], given)
    except TooIntricateError:
        message = "its conditions are too intricate to tell if they cover every case. Add a connection with none."
        found.on_step(node, Code.OPEN_CASE, message)
        return
    if case is not None:
        example = describe(dict(case)) or "an ordinary report"
        found.on_step(node, Code.OPEN_CASE, f"no connection matches {example}. {remedy}")
