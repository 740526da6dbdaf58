import json

import pytest

from teamrun.domain.errors import BadInputError
from teamrun.domain.team import Team
from tests.unit.store.teams.samples import SHIP


def places(file):
    return [(finding.line, finding.code) for finding in file.findings]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SHIP,
        SHIP.replace("\n", "\r\n"),
        SHIP.rstrip(),
        f"\n\n---\n{SHIP}\n\n---\n",
        f"$schema: team.schema.json\n{SHIP}",
        SHIP.replace("readOnly: true", "readOnly: yes"),
        SHIP.replace("readOnly: true", "readOnly: on"),
        SHIP.replace("qaPassed: true", "qaPassed: True"),
        SHIP.replace("maxCycles: 3", "maxCycles: '3'\ndescription:\nlayout:"),
        SHIP.replace("{qaPassed: true}", "[{flag: qaPassed, equals: 'true'}]"),
        SHIP.replace("{command: pytest -q, silenceSeconds: 120}", "pytest -q"),
    ],
)
def test_ways_of_writing_a_team_read_the_same(read, saved):
    file = read(saved, "SHIP.YAML")
    assert (file.team, file.findings) == (read(SHIP).team, [])


def test_json_with_tabs_and_escapes_is_read(read):
    team = read(SHIP.replace("Ship it\n", "Ship it 🚢/\n")).team
    assert read(json.dumps(team.model_dump(mode="json"), indent="\t"), "ship.json").require() == team


def test_a_team_survives_its_own_serialization(read):
    team = read(SHIP).team
    assert Team.model_validate_json(team.model_dump_json()) == team


def test_unquoted_values_keep_their_spelling(read):
    env = "{A: 8080, B: 1.10, C: 007, D: true, E: True, F: no, G: 2024-01-02, H: , I: 1e3, J: 2.0, K: 0x1F}"
    text = SHIP.replace("    role: Developer", f"    env: {env}\n    model: 4.10").replace("ship", "1")
    team = read(text).require()
    values = ["8080", "1.10", "007", "true", "True", "no", "2024-01-02", "", "1e3", "2.0", "0x1F"]
    assert (list(team.nodes[1].env.values()), team.nodes[1].model, team.nodes[3].id) == (values, "4.10", "1")


def test_anchors_and_merges_are_read(read):
    text = SHIP.replace("  - id: dev", "  - &dev\n    id: dev").replace("{id: qa,", "{<<: *dev, id: qa,")
    qa = read(text).require().nodes[2]
    assert (qa.id, qa.role, qa.provider) == ("qa", "QA", "claude")


def test_faults_of_every_kind_come_at_once_with_their_lines(read):
    text = (
        SHIP.replace("maxCycles: 3", "maxCycles: 0")
        .replace("provider: claude", "provider: cluade")
        .replace("role: QA, readOnly", "role: QA, role: Q, readonly")
        .replace("{from: ship, to: end}", "{form: ship, to: ned}")
    )
    file = read(text)
    assert places(file) == [
        (4, "bad-value"),
        (7, "no-path"),
        (11, "unknown-provider"),
        (19, "duplicate-key"),
        (19, "unknown-key"),
        (21, "unreachable"),
        (30, "unknown-key"),
        (30, "unknown-step"),
    ]
    with pytest.raises(BadInputError) as refusal:
        file.require()
    assert f"{file.path}:19: error: Step 'qa': `readonly` is not a known key. Did you mean 'readOnly'?" in str(
        refusal.value
    )
    assert str(refusal.value).count(": error: ") == 7


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("when: {qaPassed: false}", "when: qaPassed", 28, "Connection qa -> dev: `when` must give flags"),
        ("when: {qaPassed: false}", "when: {qaPassed: [1]}", 28, "must be true, false, a number or text"),
        ("when: {qaPassed: false}", "when: {qaPassed: }", 28, "must be true, false, a number or text"),
        ("kind: wait", "kind: pause", 20, "Step 'ship': `kind` must be 'start', 'agent', 'command'"),
        ("{from: ship, to: end}", "{from: ship}", 30, "`to` is missing"),
        ("{from: ship, to: end}", "ship -> end", 30, "must be keys with values"),
        ("readOnly", "read_only", 19, "Did you mean 'readOnly'?"),
        ("silenceSeconds", "silence", 16, "Did you mean 'silenceSeconds'?"),
        ("silenceSeconds: 120", "silenceSeconds: inf", 16, "`check.silenceSeconds` must"),
        ("{command: pytest -q, silenceSeconds: 120}", "false", 16, "must be one shell command"),
        ("{command: pytest -q, silenceSeconds: 120}", "' '", 16, "would always pass"),
        ("role: Developer", r'role: "a\0b"', 10, "NUL"),
        ("role: Developer", "role: " + "x" * 201, 10, "limit of 200 characters"),
        ("name: Ship it", "name:", 2, "`name` is empty"),
        ("Verify it.", "Verify it, then report.", 19, "quote text that holds a comma"),
        ("name: Ship", "name:\N{NO-BREAK SPACE}Ship", 3, "no-break spaces"),
        ("  - {from: qa, to: dev", "  -:  {from: qa, to: dev", 28, "Syntax error"),
        ("    role: Developer", "\trole: Developer", 10, "Use spaces, not tabs"),
        ("role: Developer", "role: Developer: senior", 10, "quote text that holds ': '"),
        ("role: Developer", "role: {{task}}", 10, "Quote text that starts with {"),
        ("role: Developer", "role: *star", 10, "Quote text that starts with *"),
        ("role: Developer", "role: !!python/name:os.system x", 10, "tags are not read"),
        ("role: Developer", "role: \x1b[1m", 10, "U+001B"),
        ("role: Developer", "role: &a [*a]", 10, "no finished anchor"),
        ("maxCycles: 3", "<<<<<<< HEAD\nmaxCycles: 3\n=======\n>>>>>>> other", 4, "merge conflict"),
        ("# The flow.", "---", 23, "one team per file"),
    ],
)
def test_one_fault_gives_one_finding(read, old, new, line, words):
    [finding] = read(SHIP.replace(old, new)).findings
    assert (finding.line, finding.severity) == (line, "error")
    assert words in finding.message


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 15))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "holds no team"),
        ("- a\n- b\n", "holds no team"),
        (SHIP.encode("utf-16"), "Save it as UTF-8"),
        (SHIP.encode("utf-16-le"), "as UTF-8"),
        (SHIP.replace("QA", "Qualité").encode("cp1252"), "line 19"),
        (ALIAS_BOMB, "aliases"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 20}]", "aliases"),
        ("a: " + "[" * 100_000, "nested deeper"),
        ("#" * 1_000_001, "limit of 1,000,000 bytes"),
    ],
    ids=["empty", "list", "utf-16", "bare utf-16", "cp1252", "alias bomb", "long aliases", "deep", "huge"],
)
def test_what_is_no_team_file_is_refused_with_the_reason(read, content, words):
    with pytest.raises(BadInputError, match=words):
        read(content).require()


@pytest.mark.parametrize(
    ("node", "findings"),
    [
        ("{id: a, question: Why}", [("misplaced-field", "set `kind: wait`")]),
        ("{id: a, kind: join, check: make}", [("misplaced-field", "set `kind: agent`")]),
        ("{id: a, kind: wiat}", [("bad-value", "'wait'")]),
        ("{id: a, kind: wait, qestion: Why}", [("unknown-key", "question")]),
        ("{id: a, kind: wait, readOnly: false, check: null, skills: [], handoff: auto}", []),
    ],
)
def test_a_step_takes_the_keys_of_its_kind_and_the_others_while_they_say_nothing(read, node, findings):
    nodes = f"[{{id: start, kind: start}}, {node}, {{id: end, kind: end}}]"
    file = read(f"name: T\nnodes: {nodes}\nedges: [{{from: start, to: a}}, {{from: a, to: end}}]\n")
    assert [finding.code for finding in file.errors] == [code for code, _ in findings]
    assert all(words in finding.message for finding, (_, words) in zip(file.errors, findings, strict=True))
