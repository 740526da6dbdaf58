"""Addresses. In a run, each copy of a called team has steps of its own, whose ids say where they are.

`build/dev` is a step of the team that `build` calls once, `build/ITEM/dev` one of an item's copy, and `build/judge` the
judge of a race. All but the last part is the copy's *place*. So whatever is kept by step is kept for each copy.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from teamrun.domain.graph import Graph
from teamrun.domain.team import AgentStep, Edge, EndNode, Node, StartNode, Team, TeamStep
from teamrun.domain.team_parts import Mode, NodeKind

ANY_ITEM = "*"
Cast = tuple[str | None, str | None]
"""The provider and the model that an item asks for."""


def place_of(address: str) -> str:
    """Empty for a step of the run's own team. Otherwise it ends in a slash."""
    return address[: address.rfind("/") + 1]


def covers(whole: str, address: str) -> bool:
    """Whether an address is that step or item, or lies within it. An empty `whole` is the run."""
    return not whole or f"{address}/".startswith(f"{whole}/")


def as_name(address: str) -> str:
    """For a file or a URL. No id has a dot."""
    return address.replace("/", ".")


@dataclass(frozen=True)
class Link:
    """One call on the way to a place."""

    step: TeamStep
    address: str
    """The step's."""
    item: str | None
    team: Team

    @property
    def is_judging(self) -> bool:
        return self.step.splits and self.item is None


def _judging_team(step: TeamStep, judge: AgentStep) -> Team:
    own = AgentStep.model_construct(**dict(judge.model_copy(update={"id": "judge"})))
    nodes: list[Node] = [StartNode(id="start", kind=NodeKind.START), own, EndNode(id="end", kind=NodeKind.END)]
    edges = [Edge(source="start", target="judge"), Edge(source="judge", target="end")]
    return Team.model_construct(name=step.called.name, mode=Mode.RELAY, nodes=nodes, edges=edges)


def links_to(team: Team, place: str) -> list[Link] | None:
    """From the outermost call inwards. None if there is no such place."""
    parts, links, at = place.split("/")[:-1], [], 0
    while at < len(parts):
        step = next((node for node in team.nodes if node.id == parts[at]), None)
        if not (isinstance(step, TeamStep) and isinstance(step.team, Team)):
            return None
        address, item, team = "/".join(parts[: at + 1]), None, step.team
        if step.splits and at + 1 < len(parts):
            item, at = parts[at + 1], at + 1
        elif step.splits and step.judge:
            team = _judging_team(step, step.judge)
        elif step.splits:
            return None
        links.append(Link(step, address, item, team))
        at += 1
    return links


def item_of(team: Team, address: str) -> str:
    """The address of the innermost item that a step is in. Empty for none."""
    links = links_to(team, place_of(address)) or []
    return next((f"{link.address}/{link.item}" for link in reversed(links) if link.item), "")


def is_in_attempt(team: Team, address: str) -> bool:
    """Whether the innermost item that a step is in belongs to a race."""
    links = links_to(team, place_of(address)) or []
    return next((link.step.is_race for link in reversed(links) if link.item), False)


def general(team: Team, address: str) -> str:
    """The address with `*` for each item, which all copies of a step share."""
    if not (links := "/" in address and links_to(team, place_of(address))):
        return address
    calls = (f"{link.step.id}/{ANY_ITEM}" if link.item else link.step.id for link in links)
    return "/".join([*calls, address.rpartition("/")[2]])


def every_place(team: Team, place: str = "") -> Iterator[str]:
    """With `*` for each item."""
    yield place
    for step in team.nodes:
        if isinstance(step, TeamStep) and isinstance(step.team, Team):
            yield from [f"{place}{step.id}/"] if step.splits and step.judge else []
            yield from every_place(step.team, f"{place}{step.id}/{f'{ANY_ITEM}/' * step.splits}")


def _copy_at(team: Team, place: str) -> Team:
    def placed(node: Node) -> Node:
        each = {"each": place + node.each} if isinstance(node, TeamStep) and isinstance(node.each, str) else {}
        return node.model_copy(update={"id": place + node.id, **each})

    edges = [
        edge.model_copy(update={"source": place + edge.source, "target": place + edge.target}) for edge in team.edges
    ]
    return team.model_copy(update={"nodes": list(map(placed, team.nodes)), "edges": edges})


def _recast(team: Team, cast: Cast) -> Team:
    return team.mapped(lambda node: node.played_by(*cast) if isinstance(node, AgentStep) else node)


class _Nodes(Mapping[str, Node]):
    """It finds any address, and lists only the nodes of the run's own team."""

    def __init__(self, graph: "RunGraph") -> None:
        self._graph = graph

    def __getitem__(self, address: str) -> Node:
        return self._graph.around(address).nodes[address]

    def __iter__(self) -> Iterator[str]:
        return iter(self._graph.around("").nodes)

    def __len__(self) -> int:
        return len(self._graph.around("").nodes)


class RunGraph(Graph):
    """A team's graph, in which the steps of the teams that it calls are found by their addresses."""

    def __init__(self, team: Team, cast_of: Callable[[str, str], Cast | None] = lambda _step, _item: None) -> None:
        super().__init__(team)
        self._team, self._cast_of = team, cast_of
        self._copies = {"": (team, Graph(team))}
        self.nodes = _Nodes(self)

    def _copy(self, address: str) -> tuple[Team, Graph]:
        if (place := place_of(address)) not in self._copies:
            links = links_to(self._team, place) or []
            team = links[-1].team if links else self._team.model_copy(update={"nodes": [], "edges": []})
            for link in links:
                if link.item and (cast := self._cast_of(link.address, link.item)):
                    team = _recast(team, cast)
            team = _copy_at(team, place)
            self._copies[place] = (team, Graph(team))
        return self._copies[place]

    def team_of(self, address: str) -> Team:
        """The copy that holds the step. It has no nodes if there is no such place."""
        return self._copy(address)[0]

    def around(self, address: str) -> Graph:
        """The graph of that copy alone."""
        return self._copy(address)[1]

    def leaving(self, node: str) -> list[Edge]:
        return self.around(node).leaving(node)
