"""Which connections a set of flags takes."""

from collections.abc import Sequence

from teamrun.domain.flags import Flags, spell
from teamrun.domain.team import Edge


def matches(edge: Edge, flags: Flags) -> bool:
    """A condition tests the flags that the completing step reported. A missing flag equals nothing, not even false."""
    terms = (term.flag in flags and spell(flags[term.flag]) == spell(term.equals) for term in edge.when)
    return all(terms) if edge.match == "all" else any(terms)


def specificity(edge: Edge) -> int:
    """A condition with `match: all` is as specific as it has terms; one with `match: any` counts as one."""
    return len(edge.when) if edge.match == "all" else 1


def route(edges: Sequence[Edge], flags: Flags) -> list[Edge]:
    """The most specific match (the first written wins a tie), else every connection with no condition."""
    matching = [edge for edge in edges if edge.when and matches(edge, flags)]
    return [max(matching, key=specificity)] if matching else [edge for edge in edges if not edge.when]


def tested_flags(edges: Sequence[Edge]) -> list[str]:
    return list(dict.fromkeys(term.flag for edge in edges for term in edge.when))
