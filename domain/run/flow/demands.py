"""Demands: what has been asked of a run since it began, whether the work has met it, and where it goes back if not.

A demand is known by its entry in the timeline, and each visit knows the entry up to which its agent has heard all that
was said. A demand is met once the step that writes the work has completed with it, since the graph then leads through
every check and review again. That is read from the steps' results, so a rewind takes it back too.
"""

from teamrun.domain import rejections
from teamrun.domain.addresses import covers, place_of
from teamrun.domain.graph import Graph
from teamrun.domain.run.context import Run
from teamrun.domain.run.scopes import Scope
from teamrun.domain.run.splits import DEMANDED, Fate, Split
from teamrun.domain.run.state import Demand
from teamrun.domain.run.visit import Visit
from teamrun.domain.team import AgentStep, JoinNode, Keep, Node, StartNode, TeamStep


def has_agent(node: Node) -> bool:
    return any(map(has_agent, node.called.nodes)) if isinstance(node, TeamStep) else isinstance(node, AgentStep)


def writes(node: Node) -> bool:
    if isinstance(node, TeamStep):
        return not (node.splits and node.keep is Keep.NONE) and any(map(writes, node.called.nodes))
    return isinstance(node, AgentStep) and not (node.read_only or node.own_worktree)


def unheard_by(run: Run, visit: Visit) -> int:
    """The latest demand on the visit's step that its agent has yet to hear, or zero."""
    numbers = (demand.number for to, demand in run.state.demands.items() if covers(to, visit.step.id))
    return max((number for number in numbers if number > visit.heard), default=0)


def _place(scope: Scope) -> str:
    return scope.call.place if scope.call else ""


def depths(graph: Graph) -> dict[str, int]:
    return graph.distances(graph.of_kind(StartNode)[0].id)


def author(run: Run, scope: Scope) -> Node | None:
    """The step of a team that takes a demand: where its reviewers send work back, or else one that has written.

    Of several, one with a check is taken for the developer, and then the first. Where none writes, the last agent.
    """
    graph = run.graph.around(_place(scope))
    depth = depths(graph)
    ran = [node for node in graph.nodes.values() if node.id in scope.results and node.id in depth]
    sent_back = [
        graph.nodes[target]
        for judge in (*ran, *graph.of_kind(JoinNode))
        for target in rejections.rejection_targets(graph, judge.id)
        if judge.id in graph.distances(target) and (judge.id in scope.results or target in scope.results)
    ]
    if writers := list(filter(writes, sent_back)) or list(filter(writes, ran)):
        return min(writers, key=lambda node: (not (isinstance(node, AgentStep) and node.own_check), depth[node.id]))
    anyone = list(filter(has_agent, ran)) or [graph.nodes[name] for name in depth if has_agent(graph.nodes[name])][:1]
    return max(anyone, key=lambda node: depth[node.id], default=None)


def _items_have_met(split: Split, step: str, to: str, number: int) -> bool:
    kept = {f"{step}/{name}": split.items[name] for name in split.with_fate(Fate.KEPT)}
    if any(item.listing == DEMANDED and item.heard >= number for item in kept.values()):
        return True
    concerned = [item for address, item in kept.items() if covers(to, address) or covers(address, to)]
    return all(item.heard >= number for item in concerned) and bool(concerned or not covers(to, step))


def _has_met(scope: Scope, step: str, to: str, number: int) -> bool:
    if split := scope.splits.get(step):
        return _items_have_met(split, step, to, number)
    return step in scope.results and scope.results[step].heard >= number


def _owing(run: Run, scope: Scope, to: str, demand: Demand) -> Node | None:
    """The step of the scope's own team that has yet to meet the demand."""
    place, graph = _place(scope), run.graph.around(_place(scope))
    if not covers(to, place[:-1]):
        if not to.startswith(place):
            return None
        if named := graph.nodes.get(place + to.removeprefix(place).partition("/")[0]):  # else an edit has removed it
            return None if _has_met(scope, named.id, to, demand.number) else named
    if not (step := author(run, scope)):
        return None
    depth = depths(graph)
    own = (graph.nodes[name] for name in scope.results if place_of(name) == place and name in depth)
    able = (node for node in own if node is step or (writes(node) and depth[node.id] <= depth[step.id]))
    return None if any(_has_met(scope, node.id, place[:-1], demand.number) for node in able) else step


def unmet(run: Run, scope: Scope) -> dict[str, Node]:
    """The step that owes each demand, by whom that was made of. `scope` is the root, or a copy of a called team."""
    owed = {to: _owing(run, scope, to, demand) for to, demand in run.state.demands.items()}
    return {to: step for to, step in owed.items() if step}


def is_owed_to_a_person(run: Run) -> bool:
    return any(run.state.demands[to].by_person for to in unmet(run, run.state.root))


def not_yet_sent_back(run: Run, scope: Scope) -> dict[str, Node]:
    """Work goes back only once for a demand, or a step that fails before it hears would be entered for ever."""
    owed = unmet(run, scope).items()
    return {to: step for to, step in owed if run.state.demands[to].number > scope.sent_back_for.get(to, 0)}


def met_up_to(run: Run, scope: Scope) -> int:
    """What a copy of a team has heard, as its caller counts it."""
    return min((run.state.demands[to].number - 1 for to in unmet(run, scope)), default=run.state.entries)
