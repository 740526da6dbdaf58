# Check this file with `teamrun teams check`. `teamrun teams schema` describes every key.
name: New team
mode: team # one agent per role; with `relay`, one conversation plays the roles in turn
maxCycles: 3 # how often a run may enter one step before it asks you
nodes:
  - {id: start, kind: start}
  - id: dev
    role: Developer
    instructions: Implement the task, with tests.
    # provider: claude
    # check: pytest -q    # sets checkPassed, for this step's connections to test
  - id: review
    role: Reviewer
    readOnly: true
    instructions: Review the change against the task, and report whether it is approved.
  - {id: end, kind: end}
edges:
  - {from: start, to: dev}
  - {from: dev, to: review}
  - {from: review, to: dev, when: {approved: false}}
  - {from: review, to: end, when: {approved: true}}
