name: Bug hunt
description: Reproduce a bug without touching the code, fix its cause, then verify the fix.
mode: team
needsTask: true
nodes:
  - {id: start, kind: start}
  - id: repro
    role: Reproducer
    readOnly: true
    instructions: |
      Reproduce the bug with the fewest steps that show it, and trace it as far towards its cause as you can.
      If you saw it happen, post the exact commands with the expected and the actual result as a team note, and
      report reproduced: true. If not, report reproduced: false, with what you tried and what you need to know:
      a person is then asked.
  - id: ask
    kind: wait
    question: The bug could not be reproduced. What else can you tell about how it happens?
  - id: fix
    role: Fixer
    check: true
    instructions: |
      Turn the reproduction in the team notes into a test, and watch it fail. Then fix the cause, not the symptom,
      with the smallest change that does so. Run the project's tests before you hand over.
      If the verifier sent the work back, deal with every point that it raised.
  - id: verify
    role: Verifier
    readOnly: true
    instructions: |
      Repeat the reproduction in the team notes, try its near variants, and run the project's tests.
      Report fixed: true only if the bug is gone, a test guards against its return, and the fix breaks nothing.
      Otherwise report fixed: false, with what you observed.
  - {id: end, kind: end}
edges:
  - {from: start, to: repro}
  - {from: repro, to: fix, when: {reproduced: true}}
  - {from: repro, to: ask, when: {reproduced: false}}
  - {from: ask, to: repro}
  - {from: fix, to: verify}
  - {from: verify, to: fix, when: {fixed: false}}
  - {from: verify, to: end, when: {fixed: true}}
