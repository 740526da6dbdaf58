from teamrun.domain.capabilities import Capabilities

PROVIDERS = {
    "claude": Capabilities(title="Claude Code", efforts=("low", "medium", "high")),
    "plain": Capabilities(title="Plain"),
}

SHIP = """\
# Our release team.
name: Ship it
mode: team                # one agent per role
maxCycles: 3

nodes:
  - {id: start, kind: start}
  # Does the work.
  - id: dev
    role: Developer
    provider: claude      # the best at this
    instructions: |
      Implement the task.

      # Not a comment
    check: {command: pytest -q, silenceSeconds: 120}

  # Judges the work.
  - {id: qa, role: QA, readOnly: true, instructions: Verify it.}  # never writes
  - {id: ship, kind: wait, question: "Ship it?"}
  - {id: end, kind: end}
# The flow.
edges:
  - {from: start, to: dev}
  - {from: dev, to: qa, when: {checkPassed: true}}
  - {from: dev, to: dev, when: {checkPassed: false}}
  # Back to work.
  - {from: qa, to: dev, when: {qaPassed: false}}
  - {from: qa, to: ship, when: {qaPassed: true}}
  - {from: ship, to: end}
"""
