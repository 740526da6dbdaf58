name: Build then verify
description: A developer does the task, and a read-only QA sends it back until it passes.
mode: team
needsTask: true
nodes:
  - {id: start, kind: start}
  - id: dev
    role: Developer
    check: true
    instructions: |
      Implement the task in the style of the code around it, and add or update tests for what you change.
      Run the project's tests before you hand over, and tell QA how to try the change.
      If QA sent the work back, deal with every point that it raised.
  - id: qa
    role: QA
    readOnly: true
    instructions: |
      Verify that the change does what the task asks. Read the diff, run the project's tests, and try the
      behaviour yourself, bad input included. Rely on what you observe, not on the developer's summary.
      Report qaPassed: true only if the task is fully met and the change breaks nothing. Otherwise report
      qaPassed: false, and list each fault with the way to reproduce it. Matters of taste are risks, not faults.
  - {id: end, kind: end}
edges:
  - {from: start, to: dev}
  - {from: dev, to: qa}
  - {from: qa, to: dev, when: {qaPassed: false}}
  - {from: qa, to: end, when: {qaPassed: true}}
