"""Parking a visit on a question, and taking the answer."""

from teamrun.domain.addresses import place_of
from teamrun.domain.flags import describe, without_question
from teamrun.domain.inputs import placeholders
from teamrun.domain.routing import tested_flags
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.agents.agent import Purpose
from teamrun.domain.run.agents.selection import select_agent
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Answer
from teamrun.domain.run.flow import no_progress, transitions
from teamrun.domain.run.flow.expected_flags import refuse_misspelt, unnamed, ways_out
from teamrun.domain.run.items import merging
from teamrun.domain.run.visit import Exchange, Handoff, Phase, Question, Visit
from teamrun.domain.team import AgentStep, Edge, EndNode, Node, WaitStep
from teamrun.domain.templating import fill

EXCHANGES_KEPT = 5
_APPROVALS = {"yes": True, "y": True, "no": False, "n": False}


def _asker(run: Run, visit: Visit) -> Visit | None:
    return visit if isinstance(visit.step, AgentStep) else run.visit(visit.incoming.asked_by)


def _own_question(run: Run, step: Node) -> str | None:
    if not isinstance(step, WaitStep):
        return None
    copy = run.state.copy_at(place_of(step.id))
    inputs = copy.call.inputs if copy and copy.call else run.state.inputs
    question = fill(step.question or "", placeholders(inputs)) or f"Go on past {run.label(step)}?"
    return f"{question} Answer yes or no." if step.approval else question


def _summary(handoff: Handoff, edges: list[Edge]) -> str:
    """With the flags that will route unless the answer overrules them."""
    routing = {name: handoff.flags[name] for name in tested_flags(edges) if name in handoff.flags}
    return transitions.summarize(handoff) + (f"\nFlags so far: {describe(routing)}" if routing else "")


def ask(run: Run, visit: Visit) -> None:
    handoff, asker = visit.outgoing or visit.incoming, _asker(run, visit)
    asked = handoff.sources[0].summary if asker and handoff.sources else None
    edges = run.graph.leaving(visit.step.id)
    visit.phase = Phase.ASKING
    visit.question = Question(
        id=f"q{run.number()}",
        text="\n\n".join(filter(None, [asked, _own_question(run, visit.step)])),
        step=visit.step.id,
        since=run.now,
        summary="" if asker else _summary(handoff, edges),
        choices=[f"{edge.condition} (to {edge.target})" for edge in edges if edge.when],
        approval=isinstance(visit.step, WaitStep) and visit.step.approval,
        returnable=asker is not None,
    )
    run.log("question", f"Question: {visit.question.text}", visit.step.id, visit.question.summary)


def _open_question(run: Run, wanted: str | None) -> tuple[Visit, Question]:
    questions = [(visit, visit.question) for visit in run.state.visits.values() if visit.question]
    named = [(visit, question) for visit, question in questions if wanted in {None, question.id}]
    open_now = ", ".join(f"{question.id} ({question.step})" for _, question in questions)
    if len(named) > 1:
        raise RefusedError(f"Several questions are open: {open_now}. Name the one that you answer.")
    if not named:
        subject = f"Question {wanted} is no longer open" if wanted else "No question is open"
        raise RefusedError(
            f"{subject}. " + (f"Open now: {open_now}." if open_now else f"The run is on {run.whereabouts()}.")
        )
    return named[0]


def _declines(answer: Answer) -> bool:
    """Only the bare word counts: "no problem, go on" must not end a run, nor "yes, but later" start a phase."""
    approves = _APPROVALS.get(answer.text.casefold().rstrip(".!"))
    if approves is None:
        raise RefusedError("This is an approval. Answer yes to go on, or no to end the run here.")
    return not approves


def on_answer(run: Run, answer: Answer) -> str:
    visit, question = _open_question(run, answer.question)
    if visit.phase is Phase.CALLING:
        return merging.on_answer(run, visit, answer)
    refuse_misspelt(run, visit, answer.flags)
    handoff, asker = visit.outgoing or visit.incoming, _asker(run, visit)
    flags = without_question(handoff.flags | answer.flags)
    back = answer.back or (asker is not None and not (answer.onward or answer.flags))
    in_a_branch = run.state.group_of(visit.scope) is not None
    routes = ways_out(run, visit, flags) and not (visit is asker and in_a_branch and unnamed(run, visit, flags))
    declined = question.approval and not back and _declines(answer)
    if answer.back and answer.onward:
        raise RefusedError("An answer goes either back or onward. Give one of the two.")
    if back and not asker:
        raise RefusedError("No step asked this question, so the answer cannot go back to one.")
    if not (routes or declined or back):
        wanted = "; ".join(question.choices) or " or ".join(unnamed(run, visit, flags))
        raise RefusedError(f"The answer must set flags that take a connection: {wanted}.")
    no_progress.forget(run)
    run.log("answered", f"Answer: {answer.text}", visit.step.id, describe(answer.flags))
    item = run.state.item_around(visit.scope)  # the other items are told too, and must not take it for their own
    about = f"(For item {item.call.place[:-1]} only) " if item and item.call else ""
    exchange = run.hear(Exchange(question=about + question.text, answer=answer.text))
    if asker and back:
        if visit is not asker:
            transitions.leave(run, visit)
        reopen(run, asker, f"A person answered your question:\n\n{answer.text}")
        return f"The answer went back to {run.label(asker.step)}."
    exchanges = [*handoff.exchanges, exchange][-EXCHANGES_KEPT:]
    visit.outgoing = handoff.model_copy(update={"flags": flags, "exchanges": exchanges, "asked_by": None})
    visit.outgoing.answered = visit is not asker
    visit.phase, visit.question, visit.released = Phase.COMPLETED, None, True
    if declined:
        visit.target = run.graph.around(visit.step.id).of_kind(EndNode)[0].id
        visit.outgoing.declined = [f"the approval at {run.label(visit.step)} was answered no"]
    when = "once its parallel steps are over" if run.state.group_of(visit.scope) else "here"
    return f"Not approved, so the run ends {when}." if declined else "Answered."


def reopen(run: Run, visit: Visit, word: str, purpose: Purpose = Purpose.REOPEN) -> None:
    """Give a completed step back to its agent, at no cost in cycles."""
    transitions.take_back(run, visit)
    visit.phase, visit.nudges = Phase.WORKING, 0
    visit.outgoing = visit.question = visit.stall = visit.after = None
    visit.accounted_for = True  # a person has had the tree meanwhile
    run.remember(visit)
    delivery.send(run, select_agent(run, visit, visit.root or ""), purpose, visit, word)
