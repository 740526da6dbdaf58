"""What a step of a called team is given: its item, its task and its inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from teamrun.activities.resources import Resources
from teamrun.domain import inputs as team_inputs
from teamrun.domain.addresses import links_to, place_of
from teamrun.domain.launch import Plan
from teamrun.domain.run.splits import DEMANDED, MENDING, Listed
from teamrun.domain.team import Item, TeamStep
from teamrun.domain.templating import fill
from teamrun.domain.text import shorten

TASK_IN_A_VARIABLE = 30_000
"""In characters of up to four bytes. Linux starts no program with a variable of over 128 kB."""
_ADDED_TASKS = {
    DEMANDED: "The other items are merged. Do all that has been asked in this run and that they have not done.",
    MENDING: "The other items are merged, but their work clashes with newer work, which is now in these files too. "
    "Resolve the conflicts and remove their markers, or mend what fails, so that both sides keep their purpose.",
}


@dataclass(frozen=True)
class Given:
    task: str
    """The nearest item's, else the run's."""
    inputs: dict[str, str]
    item: Item | None = None
    wider_tasks: list[str] = field(default_factory=list)
    """The run's own, and those of the items further out."""

    @property
    def variables(self) -> dict[str, str]:
        item = self.item
        own = (
            {"TEAMRUN_ITEM": item.id or "", "TEAMRUN_ITEM_TASK": shorten(item.task, TASK_IN_A_VARIABLE)} if item else {}
        )
        return team_inputs.variables(self.inputs) | own

    def passed_to(self, step: TeamStep, item: Item | None) -> "Given":
        values = {"task": self.task} | team_inputs.placeholders(self.inputs)
        named = {name: fill(value, values) for name, value in step.inputs.items()} | (item.inputs if item else {})
        inputs = team_inputs.resolve(
            step.called, named, f"{{name}} under `inputs`, in step {step.name} or in its items"
        )
        if not (item and item.task.strip()):
            return Given(self.task, inputs, item or self.item, self.wider_tasks)
        return Given(item.task, inputs, item, [*self.wider_tasks, self.task])


def given_to(resources: Resources, run: str, plan: Plan, address: str) -> Given:
    given = Given(resources.inputs(run).task, plan.inputs)
    for link in links_to(plan.team, place_of(address)) or []:
        if not link.is_judging:
            item = resources.documents.get(run, Item, f"{link.address}/{link.item}") if link.item else None
            given = given.passed_to(link.step, item)
    return given


def key_of(listing: str, item: str) -> str:
    """Of an item in its list. The one that started last under an address is stored under that address too."""
    return f"#{listing}/{item}"


def store_list(resources: Resources, run: str, listing: str, items: list[Item]) -> dict[str, Listed]:
    """Returns what the run's state is to hold of them. `--provider` outranks an item's own."""
    resources.documents.put_all(run, {key_of(listing, item.id or ""): item for item in items})
    forced = resources.inputs(run).provider
    return {
        item.id or "": Listed(listing=listing, after=tuple(item.after))
        if forced and item.provider not in {None, forced}
        else Listed(listing=listing, after=tuple(item.after), provider=item.provider, model=item.model)
        for item in items
    }


def read_list(resources: Resources, run: str, listed: Mapping[str, Listed]) -> dict[str, Item]:
    keys = {key_of(each.listing, name): name for name, each in listed.items()}
    found = resources.documents.several(run, Item, keys)
    added = {key: task for key, name in keys.items() if (task := _ADDED_TASKS.get(listed[name].listing))}
    found |= {key: Item(id=keys[key], task=task) for key, task in added.items()}
    return {name: found[key] for key, name in keys.items() if key in found}
