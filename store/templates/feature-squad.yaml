name: Feature squad
description: A lead plans a feature, two developers build its core and its interface, and a read-only tester tries the whole.
mode: team
needsTask: true
nodes:
  - {id: start, kind: start}
  - id: lead
    role: Lead
    instructions: |
      Read the code that the feature touches, and plan it in two parts: the core (logic, data, APIs) and the
      interface (pages, commands, documentation). Fix the names and shapes where the two meet, and list what must
      be true when the feature is done. Post the plan as a team note. Do not implement anything.
  # The developers take turns, because both write to the same working tree.
  - id: backend
    role: Backend developer
    instructions: |
      Build the core part of the plan in the team notes, with tests, and run the project's tests.
      If the tester sent the work back, fix the faults in the core and pass the others on in your hand-off.
  - id: frontend
    role: Frontend developer
    check: true
    instructions: |
      Build the interface part of the plan in the team notes on top of the core, with tests, and run the project's
      tests. Fix any faults that were passed on to you. If the plan leaves you nothing to do, say so and hand over.
      The tester gets only your report, so copy into it the risks and test hints that you were handed and that still hold.
  - id: tester
    role: Tester
    readOnly: true
    instructions: |
      Try the feature from end to end against the task and the plan in the team notes, and run the project's tests.
      Report testsPassed: true only if all of it works and nothing else broke. Otherwise report testsPassed: false,
      and list each fault with the way to reproduce it and the part in which it lies.
  - {id: end, kind: end}
edges:
  - {from: start, to: lead}
  - {from: lead, to: backend}
  - {from: backend, to: frontend}
  - {from: frontend, to: tester}
  - {from: tester, to: backend, when: {testsPassed: false}}
  - {from: tester, to: end, when: {testsPassed: true}}
