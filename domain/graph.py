"""Look-ups and walks over a team's graph."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import TypeVar

from teamrun.domain.team import BaseNode, Edge, EndNode, Node, Team

Kind = TypeVar("Kind", bound=BaseNode)


def label(step: Node, among: Iterable[Node]) -> str:
    """A step's role, with its id where that alone would not tell it from another step."""
    shared = "/" in step.id or any(other.title == step.title and other.id != step.id for other in among)
    return f"{step.title} ({step.id})" if shared else step.title


class Graph:
    def __init__(self, team: Team) -> None:
        self.nodes: Mapping[str, Node] = {node.id: node for node in team.nodes}
        self._leaving: dict[str, list[Edge]] = defaultdict(list)
        self._meetings: dict[str, str | None] = {}
        for edge in team.edges:
            self._leaving[edge.source].append(edge)

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [node for node in self.nodes.values() if isinstance(node, kind)]

    def leaving(self, node: str) -> list[Edge]:
        return self._leaving.get(node, [])

    def fallbacks(self, node: str) -> list[Edge]:
        """The connections with no condition. Two or more are a fan-out."""
        return [edge for edge in self.leaving(node) if not edge.when]

    def distances(self, origin: str, avoiding: Collection[str] = ()) -> dict[str, int]:
        """How many connections away each reachable node is. A walk stops at the nodes in `avoiding`."""
        found = {origin: 0}
        frontier = deque([origin])
        while frontier:
            node = frontier.popleft()
            for edge in () if node in avoiding else self.leaving(node):
                if edge.target not in found:
                    found[edge.target] = found[node] + 1
                    frontier.append(edge.target)
        return found

    def leading_to(self, goals: Iterable[str], avoiding: Collection[str] = ()) -> set[str]:
        """The nodes from which one of `goals` can be reached without passing those in `avoiding`, and the goals."""
        sources = defaultdict(list)
        for source, edges in self._leaving.items():
            for edge in edges:
                sources[edge.target].append(source)
        found = set(frontier := list(goals))
        while frontier:
            new = set(sources[frontier.pop()]).difference(found, avoiding)
            found |= new
            frontier += new
        return found

    def heads(self, fork: str) -> list[str]:
        """The first node of each branch, if the node fans out."""
        heads = list(dict.fromkeys(edge.target for edge in self.fallbacks(fork) if edge.target in self.nodes))
        return heads if heads[1:] else []

    def meeting_node(self, fork: str) -> str | None:
        """The first node that every way through a fan-out passes. Failing that, the nearest that every branch reaches.

        Nearness alone misleads: by a way back from after the meeting, a short branch reaches the head of a long one.
        """
        if fork not in self._meetings:
            heads = self.heads(fork)
            walks = [self.distances(head, avoiding={fork}) for head in heads]
            shared = [node for walk in walks[:1] for node in walk if all(node in other for other in walks)]
            shared.sort(key=lambda node: max(walk[node] for walk in walks))
            passed = (node for node in shared if not self._can_bypass(fork, heads, node))
            self._meetings[fork] = next(chain(passed, shared), None)
        return self._meetings[fork]

    def _can_bypass(self, fork: str, heads: list[str], node: str) -> bool:
        """Whether some way from the heads comes to an end, or back to the fork, without passing the node."""
        seen, frontier = {node}, list(heads)
        while frontier:
            if (here := frontier.pop()) not in seen:
                if here == fork or isinstance(self.nodes.get(here), EndNode):
                    return True
                seen.add(here)
                frontier += [edge.target for edge in self.leaving(here)]
        return False

    def branches(self, fork: str) -> dict[str, list[str]]:
        """The nodes of each branch of a fan-out, by its head."""
        bounds = {fork, self.meeting_node(fork) or fork}
        walks = {head: self.distances(head, avoiding=bounds) for head in self.heads(fork)}
        return {head: [n for n in walk if n in self.nodes and n not in bounds] for head, walk in walks.items()}

    def forks_around(self, node: str) -> list[str]:
        """Those that have the node in one of their branches."""
        forks = (fork for fork in self.leading_to([node]) if self.heads(fork))
        return sorted(fork for fork in forks if any(node in branch for branch in self.branches(fork).values()))
