"""Look-ups and walks over a team's graph."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from typing import TypeVar

from teamrun.domain.team import BaseNode, Edge, Node, Team

Kind = TypeVar("Kind", bound=BaseNode)


def label(step: Node, among: Iterable[Node]) -> str:
    """A step's role, with its id where that alone would not tell it from another step."""
    shared = any(other.title == step.title and other.id != step.id for other in among)
    return f"{step.title} ({step.id})" if shared else step.title


class Graph:
    def __init__(self, team: Team) -> None:
        self.nodes: dict[str, Node] = {node.id: node for node in team.nodes}
        self._leaving: dict[str, list[Edge]] = defaultdict(list)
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

    def leading_to(self, goals: Iterable[str]) -> set[str]:
        """The nodes from which one of `goals` can be reached, and those themselves."""
        sources = defaultdict(list)
        for source, edges in self._leaving.items():
            for edge in edges:
                sources[edge.target].append(source)
        found = set(frontier := list(goals))
        while frontier:
            new = set(sources[frontier.pop()]) - found
            found |= new
            frontier += new
        return found

    def meeting_node(self, fork: str) -> str | None:
        """The nearest node that every branch of a fan-out reaches."""
        walks = [self.distances(edge.target, avoiding={fork}) for edge in self.fallbacks(fork)]
        shared = [node for node in walks[0] if all(node in walk for walk in walks)]
        return min(shared, key=lambda node: max(walk[node] for walk in walks), default=None)
