"""Counting what went wrong in a run, from what its agents heard and did. A violation is a kind and its evidence."""

from collections import Counter, defaultdict
from pathlib import Path

from tests.campaigns.faults import story
from tests.support.repositories import git

KINDS = [
    *("lost completion", "repeated completion", "step entered again", "lost answer", "repeated answer"),
    *("lost message", "repeated message", "repeated check", "conversation lost", "orphan process"),
    *("orphan worktree", "placeholder", "needed help", "hang", "unexplained refusal", "wrong way after rewind"),
    *("lost item", "repeated item", "lost merge", "repeated merge", "red tip", "lost demand", "repeated demand"),
    *("unchecked tip", "server error"),
]
OUTLIVES_ITS_HOST_SECONDS = 5
_REPEATED = {"brief": "step entered again", "message": "repeated message", "answer": "repeated answer"}
_LOST = {"brief": "lost completion", "message": "lost message", "answer": "lost answer"}


def texts_by_agent(hearings):
    """Of scripted agents, each named by its first text."""
    heard, agents = defaultdict(list), {}
    for act in hearings:
        agent = agents.setdefault(act["conversation"], act["text"].partition("You are ")[2].partition(" ")[0])
        heard[agent].append(act["text"])
    return heard


def of_texts(heard):
    """`heard` holds each agent's texts."""
    for kind, agent, words, handed in story.TEXTS:
        texts = [text for text in heard[agent] if words in text]
        if len(texts) != 1:
            yield (_REPEATED if texts else _LOST)[kind], f"{agent} heard {words!r} {len(texts)} times"
        for part in handed if texts else ():
            if (count := texts[0].replace(f"was asked: {part}", "").count(part)) != 1:  # qa asks by its summary
                what = "answer" if part.startswith("Answer") else "completion"
                yield f"{'repeated' if count else 'lost'} {what}", f"{words!r} holds {part!r} {count} times"
    replies = sum(story.REPLY in text for text in heard["dev"])
    if replies != (asked := len(story.OUTCOMES["dev"])):
        yield "repeated message" if replies > asked else "lost message", f"dev heard {replies} replies"
    briefs = sum("(step " in text for texts in heard.values() for text in texts)
    if briefs > sum(kind == "brief" for kind, *_ in story.TEXTS):
        yield "step entered again", f"{briefs} briefs were heard"


def of_acts(acts):
    """From the logs of the scripted agents. One whose sandbox is being killed may call, and reach nobody."""
    made = (act for act in acts if not act.get("answer", "").startswith("ConnectionRefusedError"))
    for (did, name, cycle), count in Counter((act["did"], act["step"], act["cycle"]) for act in made).items():
        completions = 1 + ((name, cycle) == ("qa", 1))  # it asks, and completes again on the answer
        if did == "refused" or (did == "complete" and count > completions):
            yield "repeated completion", f"{name} in cycle {cycle}: {did} {count} times"
        elif did == "work" and count > 1:
            yield "step entered again", f"{name} did the work of cycle {cycle} {count} times"


def of_checks(log, hosts_killed):
    """A host runs a check once. Each line has the time and the cycle; a dead host's check may still write its own."""
    times = defaultdict(list)
    for line in log.read_text().splitlines():
        times[line.split()[1]].append(int(line.split()[0]))
    for cycle, runs in times.items():
        deaths = sum(runs[0] - OUTLIVES_ITS_HOST_SECONDS <= at <= runs[-1] + 1 for at in hosts_killed)
        if len(runs) > 1 + deaths:
            yield "repeated check", f"cycle {cycle}: {len(runs)} times under {1 + deaths} hosts"


def of_placeholders(project):
    """The empty folders by which a sandbox protects what does not exist, and any file that git would show."""
    empty = [project / ".teamrun", *(project / ".git" / name for name in ("hooks", "info", "modules", "commondir"))]
    files = [project / name for name in git(project, "ls-files", "--others").splitlines()]
    for path in [*filter(Path.exists, empty), *(file for file in files if file.name.startswith("."))]:
        yield "placeholder", str(path)


def of_remains(run, project, descendants):
    for process in ({each: str(each) for each in run.processes()} | descendants.orphans_in(project)).values():
        yield "orphan process", process
    checkouts = run.product.folder.glob(f".local/share/teamrun-worktrees/*/{run.id}*")
    for left in [*git(project, "worktree", "list").splitlines()[1:], *checkouts]:
        yield "orphan worktree", str(left)
    yield from of_placeholders(project)
