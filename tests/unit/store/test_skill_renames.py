from teamrun.store.saved_items import Kind, SavedItems
from teamrun.store.skill_renames import follow_rename

TEAM = """\
name: Ship
nodes:
  - {id: start, kind: start}
  - id: dev
    skills: [tidy, tidy-up]  # both
    instructions: Be tidy.
  - id: race
    kind: team
    each: [One, Two]
    keep: best
    judge:
      skills:
        - tidy  # to judge by
    team: build-then-verify
  - {id: end, kind: end}
edges:
  - {from: start, to: dev}
  - {from: dev, to: race}
  - {from: race, to: end}
"""


def test_steps_follow_a_renamed_skill_and_those_that_cannot_are_named(home, project, library, write):
    team = write(TEAM)
    write(TEAM.replace("Ship", "Faulty").replace("to: end", "to: nowhere"), "faulty.yaml")
    agents = SavedItems(home, project, Kind.AGENTS)
    for name, scope in (("ours", "project"), ("shared", "global")):
        agents.save(name, scope, None, lambda _: "# mine\nskills:\n  - tidy  # always\n")

    assert follow_rename(library, agents, "tidy", "neat", {"project"}) == ["Faulty", "shared"]
    assert team.read_text() == TEAM.replace("[tidy,", "[neat,").replace("- tidy", "- neat")
    assert agents.find("ours").text == "# mine\nskills:\n  - neat  # always\n"
    assert "tidy" in agents.find("shared").text
