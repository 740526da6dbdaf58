name: Best of three
description: Three developers do the task apart, and a read-only judge picks the best of those that pass.
mode: team
needsTask: true
nodes:
  - {id: start, kind: start}
  - id: race
    kind: team
    role: Attempts
    # To race three CLIs or models, give each attempt a `provider` or a `model`.
    each:
      - {id: small, inputs: {approach: Make the smallest change that fully does the task.}}
      - {id: thorough, inputs: {approach: "Start from the tests: write those for edge cases and bad input first."}}
      - {id: clean, inputs: {approach: Aim for the code that is easiest to read and to change later.}}
    keep: best
    judge:
      instructions: |
        Read each attempt's diff, and do not go by its author's summary. First comes whether it fully does the task
        and breaks nothing, then how well its tests would catch a mistake, then how plain and small it is.
        An attempt that weakens a test to pass loses. In your details, say what decided it, and what the others did
        better.
    team:
      name: One attempt
      inputs:
        approach: {description: What sets this attempt apart}
      nodes:
        - {id: start, kind: start}
        - id: dev
          role: Developer
          check: true
          instructions: |
            Implement the task in the style of the code around it, and add or update tests for what you change.
            {{inputs.approach}}
            Run the project's tests before you hand over.
        - {id: end, kind: end}
      edges:
        - {from: start, to: dev}
        - {from: dev, to: end}
  - {id: end, kind: end}
edges:
  - {from: start, to: race}
  - {from: race, to: end}
