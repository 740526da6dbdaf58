"""Teams in one line: `team("start>dev>qa", "qa>end if ok", "qa>dev", qa={"read_only": True})`."""

from itertools import pairwise

from teamrun.domain.team import NODE, CalledTeam, Edge, Team
from teamrun.domain.team_parts import NodeKind


def _term(text):
    """`ok`, `!ok` or `size=2`."""
    flag, _, value = text.lstrip("!").partition("=")
    return {"flag": flag, "equals": value or not text.startswith("!")}


def edges(path):
    """A condition belongs to the last connection of its path."""
    chain, _, condition = path.partition(" if ")
    *plain, (source, target) = pairwise(chain.split(">"))
    match, word = ("any", " or ") if " or " in condition else ("all", " and ")
    when = [_term(text) for text in condition.split(word) if text]
    return [*(Edge(source=a, target=b) for a, b in plain), Edge(source=source, target=target, when=when, match=match)]


def team(*paths, **options):
    """A node's name begins with its kind, unless it is an agent step. An option names a node or a team setting."""
    connections = [edge for path in paths for edge in edges(path)]
    nodes = []
    for name in dict.fromkeys(name for edge in connections for name in (edge.source, edge.target)):
        kind = next((kind for kind in NodeKind if name.startswith(kind)), NodeKind.AGENT)
        provider = {"provider": "claude"} if kind is NodeKind.AGENT else {}
        nodes.append(NODE.validate_python({"id": name, "kind": kind, **provider, **options.pop(name, {})}))
    return Team(name="crew", nodes=nodes, edges=connections, **options)


def calling(called, **options):
    """The options of a team step."""
    return {"team": CalledTeam(**dict(called)), "check": "make test", **options}


LINE = ("start>dev>qa>end",)
LOOP = ("start>dev>qa", "qa>end if ok", "qa>dev if !ok")
CHECKED = ("start>dev", "dev>end if checkPassed", "dev>fix if !checkPassed", "fix>end")
REVIEWS = ("start>dev", "dev>a>join", "dev>b>join", "join>end if ok", "join>dev if !ok")
CHECK = {"check": "make test"}
COMMAND = {"run": "make test"}
READ_ONLY = {"read_only": True}
