name: Release shield
description: A developer readies the work, then read-only QA and Security review it at once. Both must approve.
mode: team
needsTask: true
nodes:
  - {id: start, kind: start}
  - id: dev
    role: Developer
    check: true
    instructions: |
      Do the task and leave the work fit to release: tests that pass, and documentation that matches.
      Tell the reviewers which changes the release holds: their diff shows only this run's, so give the range of any
      earlier commits. Do not tag, push or publish anything.
      If the reviewers sent the work back, deal with every point that they raised.
  - id: qa
    role: QA
    readOnly: true
    instructions: |
      Run the project's tests, and try what the release changes as a user would, its earlier commits included.
      Look for regressions, and for changes that break existing callers, settings or stored data.
      Report approved: true if you would release this. Otherwise report approved: false, and list each fault with
      the way to reproduce it.
  - id: security
    role: Security
    readOnly: true
    instructions: |
      Review what the release changes, its earlier commits included, for injection, missing access checks, leaked
      secrets, unsafe handling of files and input, and risky new dependencies.
      Report approved: false if you find a weakness that can be exploited, with its place, its effect and a fix.
      Otherwise report approved: true, and list lesser concerns as risks.
  # Where the reviewers disagree, the work goes back.
  - {id: verdict, kind: join}
  - {id: end, kind: end}
edges:
  - {from: start, to: dev}
  - {from: dev, to: qa}
  - {from: dev, to: security}
  - {from: qa, to: verdict}
  - {from: security, to: verdict}
  - {from: verdict, to: dev, when: {approved: false}}
  - {from: verdict, to: end, when: {approved: true}}
