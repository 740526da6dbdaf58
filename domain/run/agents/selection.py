"""Which agent plays a step."""

from collections.abc import Iterator

from teamrun.domain.addresses import as_name, place_of
from teamrun.domain.run.agents.agent import Agent, Profile
from teamrun.domain.run.context import Run
from teamrun.domain.run.visit import Visit
from teamrun.domain.team import AgentStep
from teamrun.domain.team_parts import Mode


def _candidates(run: Run, visit: Visit) -> Iterator[str | None]:
    state, step = run.state, visit.agent_step
    yield state.inherited(visit.scope, lambda scope: scope.agents_by_step).get(step.id)
    if step.own_agent:
        yield from (agent.id for agent in state.agents.values() if agent.step.id == step.id)
    elif run.team_of(step).mode is Mode.TEAM:
        yield from (agent.id for agent in _of_role(run, step) if not agent.step.own_agent)
    elif not state.group_of(visit.scope):
        yield (state.scopes[visit.scope].call or state).relay


def _of_role(run: Run, step: AgentStep) -> list[Agent]:
    """Each copy of a team has its own."""
    agents = (agent for agent in run.state.agents.values() if place_of(agent.step.id) == place_of(step.id))
    return [agent for agent in agents if agent.step.title == step.title]


def _add_agent(run: Run, step: AgentStep, profile: Profile) -> Agent:
    # An item's agents leave the state, and the host still knows their names.
    name = f"{as_name(step.id)}.{run.number()}" if step.id in run.state.agents or "/" in step.id else step.id
    agent = run.state.agents[name] = Agent(id=name, step=step, revision=run.state.revision, profile=profile)
    earlier = run.state.conversations.get(step.id)
    if earlier and (earlier.provider, earlier.account) == (profile.provider, profile.account):
        agent.conversation, agent.blank = earlier.id, False
        run.state.conversations = {other: each for other, each in run.state.conversations.items() if each != earlier}
    return agent


def select_agent(run: Run, visit: Visit, cwd: str) -> Agent:
    """The agent that the step had before, else its role's or the relay's, else a new one."""
    state, step, profile = run.state, visit.agent_step, Profile.of(visit.agent_step, cwd)
    busy = {other.agent for other in state.visits.values() if other is not visit}
    names = _candidates(run, visit)
    free = (state.agents[name] for name in names if name and name not in busy)
    agent = next((agent for agent in free if agent.profile.can_continue_as(step)), None) or _add_agent(
        run, step, profile
    )
    agent.step, agent.revision, agent.profile = step, visit.revision, profile
    visit.agent = state.scopes[visit.scope].agents_by_step[step.id] = agent.id
    if not (state.group_of(visit.scope) or step.own_agent):
        (state.scopes[visit.scope].call or state).relay = agent.id
    return agent


def agent_of_role(run: Run, step: AgentStep) -> Agent | None:
    """The role's agent. One that has lost its step to a fallback comes last."""
    agents = _of_role(run, step)
    return min(
        agents, key=lambda agent: run.state.agents_by_step.get(agent.step.id, agent.id) != agent.id, default=None
    )


def teammate(run: Run, step: AgentStep) -> Agent:
    """A role's agent, ahead of its step if need be. It has no checkout of its own yet, so it only reads."""
    copy = run.state.copy_at(place_of(step.id)) or run.state.root
    profile = Profile.of(step, run.state.workspace_owner(copy.id).workspace or "")
    profile.read_only |= step.works_apart
    return agent_of_role(run, step) or _add_agent(run, step, profile)
