"""Teams as people write and place them."""

import pytest

from teamrun.service.teams.views import open_library

TEAM = """name: Ship
mode: Team
onEnd: Wait
nodes:
  - {id: start, kind: START}
  - {id: dev, kind: Agent, handoff: Manual, onFailure: Stall, %s}
  - {id: end, kind: End}
edges:
  - {from: start, to: dev, match: All}
  - {from: dev, to: end}
"""


def test_a_choice_may_be_in_any_letter_case_and_keeps_it_through_a_save(read, library):
    file = read(TEAM % "role: Dev")
    assert (file.findings, file.team.mode, file.team.nodes[1].handoff) == ([], "team", "manual")
    saved = library.save(file.team.model_copy(update={"name": "Sail"}), file.slug, file.scope, file.revision)
    assert saved.text == file.text.replace("Ship", "Sail")


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ("skills: [lint]", "no-skill", "There is no skill 'lint'"),
        (
            "instructions: 'Mend {{module}} for {{task}} in ${{ github.ref }}'",
            "unknown-placeholder",
            "fills {{module}},",
        ),
    ],
)
def test_what_a_step_names_in_vain_is_a_warning(home, project, write, fields, code, words):
    (finding,) = open_library(home, project, {"PATH": ""}).find(str(write(TEAM % fields)), project).findings
    assert (finding.severity, finding.code, finding.line) == ("warning", code, 6)
    assert words in finding.message


def test_the_nearest_packages_team_is_found_from_inside_it(library, project, write):
    top, package = write(TEAM % "role: Top"), project / "services/api/.teamrun/teams/ship.yaml"
    package.parent.mkdir(parents=True)
    package.write_text(TEAM % "role: Api")
    found = [library.find("ship", project / folder).path for folder in ("services/api/src", "services", "")]
    assert found == [package, top, top]
