"""Reasoning about conditions.

A *case* gives some flags a value each. A condition is a list of cases, and matches flags that agree with any one.
A flag that is only tested against true and false has those two values; any other may always be something else.
"""

from collections import defaultdict
from collections.abc import Sequence

from teamrun.domain.flags import spell
from teamrun.domain.team import Edge

Case = dict[str, str]

BOOLEANS = ("true", "false")
SOMETHING_ELSE = "(anything else)"
# Whether conditions cover everything is co-NP-complete, so the search gives up after looking at this many terms.
_MAX_TERMS_VISITED = 200_000


class TooIntricateError(Exception):
    pass


def cases_of(edge: Edge) -> list[Case]:
    """Empty for a condition that contradicts itself."""
    terms = [(term.flag, spell(term.equals)) for term in edge.when]
    if edge.match == "any":
        return [dict([term]) for term in terms]
    return [dict(terms)] if len(dict(terms)) == len(set(terms)) else []


def agree(one: Case, other: Case) -> bool:
    return all(other.get(flag, value) == value for flag, value in one.items())


def find_open_case(covered: Sequence[Case], given: Case) -> Case | None:
    """Values that none of `covered` matches, among those that agree with `given`."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for case in covered:
        for flag, value in case.items():
            values[flag][value] = None
    pending: list[tuple[Case, Sequence[Case], Case]] = [({}, covered, given)]
    visited = 0
    while pending:
        chosen, cases, choice = pending.pop()
        visited += sum(map(len, cases))
        if visited > _MAX_TERMS_VISITED:
            raise TooIntricateError
        left = [{f: v for f, v in case.items() if f not in choice} for case in cases if agree(choice, case)]
        if not left:
            return {flag: value for flag, value in chosen.items() if flag not in given}
        if shortest := min(left, key=len):  # an empty one has matched
            flag = next(iter(shortest))
            # A value that nothing tests is the hardest to cover, so it stands for all the others.
            options = BOOLEANS if values[flag].keys() <= set(BOOLEANS) else (SOMETHING_ELSE,)
            pending += [(chosen | {flag: option}, left, {flag: option}) for option in options]
    return None
