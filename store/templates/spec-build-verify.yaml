name: Spec build verify
description: The task becomes a short specification, a developer builds it, and a read-only verifier holds the result to it.
mode: team
needsTask: true
nodes:
  - {id: start, kind: start}
  - id: spec
    role: Spec writer
    instructions: |
      Read the code that the task touches, then write a short specification: the behaviour wanted, what is out of
      scope, and numbered acceptance criteria that can each be checked. Do not implement anything.
      Post it as a team note, so that every later step can read it, and hand it over in details.
      If the task leaves open a choice that only its author can make, ask with needsInput: true.
  - id: build
    role: Developer
    check: true
    instructions: |
      Implement the specification in the team notes, with a test for each acceptance criterion.
      Run the project's tests before you hand over, and name anything in which you departed from the specification.
      If the verifier sent the work back, deal with every point that it raised.
  - id: verify
    role: Verifier
    readOnly: true
    instructions: |
      Take the acceptance criteria in the team notes one by one, and check each by running the code or its tests.
      Report verified: true only if all of them hold and the change breaks nothing. Otherwise report
      verified: false, with each criterion that fails and what you observed.
  - {id: end, kind: end}
edges:
  - {from: start, to: spec}
  - {from: spec, to: build}
  - {from: build, to: verify}
  - {from: verify, to: build, when: {verified: false}}
  - {from: verify, to: end, when: {verified: true}}
