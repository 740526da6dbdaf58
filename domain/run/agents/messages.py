"""Messages between teammates: who may write to whom, and how much."""

from datetime import timedelta

from teamrun.domain.model import Model
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.agents.agent import Agent, Purpose
from teamrun.domain.run.agents.selection import agent_of_role, teammate
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Message
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.state import Send
from teamrun.domain.team import AgentStep
from teamrun.domain.team_parts import Mode

SENDS_PER_SENDER = 30
SENDS_PER_PAIR = 12
"""Both from one hand-off to the next."""
SENDS_PER_WINDOW = 60
WINDOW = timedelta(minutes=10)


class Teammate(Model):
    role: str
    steps: list[str]
    read_only: bool
    you: bool
    you_may_write: bool
    working: bool


def _roles(run: Run, agent: Agent) -> dict[str, list[AgentStep]]:
    roles: dict[str, list[AgentStep]] = {}
    for step in run.graph.around(agent.step.id).of_kind(AgentStep):
        roles.setdefault(step.title, []).append(step)
    return roles


def _reachable_roles(run: Run, agent: Agent) -> set[str]:
    team = run.team_of(agent.step)
    if team.mode is not Mode.TEAM:
        return set()
    ahead = (run.graph.nodes[edge.target] for edge in run.graph.leaving(agent.step.id))
    pointed_to = {step.title for step in ahead if isinstance(step, AgentStep)}
    return (set(_roles(run, agent)) if team.free_form else pointed_to | set(agent.heard_from)) - {agent.step.title}


def roster(run: Run, reader: Agent) -> list[Teammate]:
    reachable = _reachable_roles(run, reader)
    return [
        Teammate(
            role=role,
            steps=[step.id for step in steps],
            read_only=all(step.read_only for step in steps),
            you=role == reader.step.title,
            you_may_write=role in reachable,
            working=bool((agent := agent_of_role(run, steps[0])) and agent.in_turn),
        )
        for role, steps in _roles(run, reader).items()
    ]


def _addresses(run: Run, sender: Agent) -> dict[str, tuple[str, AgentStep]]:
    """Each way to name a teammate, with what it is then called. A step stands for its role unless that has several."""
    roles = _roles(run, sender)
    addresses: dict[str, tuple[str, AgentStep]] = {}
    for role in sorted(_reachable_roles(run, sender) & roles.keys()):
        played_by = {step.id: agent for step in roles[role] if (agent := run.state.agents_by_step.get(step.id))}
        for step in roles[role]:
            apart = step.id in played_by and len(set(played_by.values())) > 1
            address = (run.label(step), step) if apart else (role, roles[role][0])
            addresses |= {step.id.casefold(): address, run.label(step).casefold(): address}
        addresses[role.casefold()] = (role, roles[role][0])
    return addresses


def _addressees(run: Run, sender: Agent, message: Message) -> dict[str, AgentStep]:
    addresses, names = _addresses(run, sender), [name.strip() for name in message.to or [""]]
    for name in names:
        if name.casefold() not in addresses:
            reachable = ", ".join(sorted(_reachable_roles(run, sender))) or "nobody"
            raise RefusedError(f'You cannot write to "{name}". You may write to: {reachable}.')
    steps = dict(addresses[name.casefold()] for name in names)
    if len(steps) > 1 and (message.expects_reply or not run.team_of(sender.step).free_form):
        raise RefusedError("This message can go to one teammate only. Send one to each.")
    return steps


def _name(send: Send) -> str:
    return f"{send.recipient}/{send.digest}"


def _refuse_over_budget(run: Run, sends: list[Send]) -> None:
    state, carry_on = run.state, "Go on without it, or post a note."
    recent = [at for at in state.send_times if run.now - at < WINDOW]
    own = [earlier for earlier in state.sends if earlier.sender == sends[0].sender]
    turn = state.agents[sends[0].sender].turn
    for send in sends:
        if send in own or (turn and _name(send) in turn.sent):
            raise RefusedError(f"You have already sent this to {send.recipient}, and it is not sent twice.")
        if sum(earlier.recipient == send.recipient for earlier in own) >= SENDS_PER_PAIR:
            raise RefusedError(f"You have sent {send.recipient} {SENDS_PER_PAIR} messages in this step. {carry_on}")
    if len(own) + len(sends) > SENDS_PER_SENDER:
        raise RefusedError(f"You may send {SENDS_PER_SENDER} messages in one step. {carry_on}")
    if len(recent) + len(sends) > SENDS_PER_WINDOW:
        raise RefusedError(f"The team may send {SENDS_PER_WINDOW} messages in ten minutes. {carry_on}")
    state.send_times = recent + [run.now] * len(sends)
    state.sends += sends
    if turn:
        turn.sent = [*turn.sent, *map(_name, sends)][-SENDS_PER_SENDER:]


def _recipient(run: Run, sender: Agent, name: str, step: AgentStep) -> Agent:
    """A message's recipient within a role: the agent named, else one awaiting this reply, else the last to write."""
    agents = run.state.agents
    if name != step.title:
        return agents[run.state.agents_by_step[step.id]]
    asking = (agent for agent in agents.values() if agent.step.title == step.title and sender.id in agent.awaits)
    return next(asking, None) or agents.get(sender.heard_from.get(step.title, "")) or teammate(run, step)


def on_message(run: Run, message: Message) -> str:
    sender = run.state.agents[message.agent]
    steps = _addressees(run, sender, message)
    _refuse_over_budget(run, [Send(sender=sender.id, recipient=name, digest=message.digest) for name in steps])
    for name, step in steps.items():
        recipient = _recipient(run, sender, name, step)
        recipient.heard_from[sender.step.title] = sender.id
        recipient.awaits.pop(sender.id, None)
        if message.expects_reply:
            sender.awaits[recipient.id] = 0
        if sender.stall and sender.stall.reason is Reason.NO_REPLY:
            sender.stall = None
        delivery.send(run, recipient, Purpose.MESSAGE, text=message.id)
        run.effects.mail.append((message.id, recipient.id))
    names = ", ".join(steps)
    run.log("message", f"{run.label(sender.step)} {'asks' if message.expects_reply else 'to'} {names}", sender.step.id)
    return f"Sent to {names}." + (" End your turn now: the reply starts your next." if message.expects_reply else "")
