name: Split and build
description: A planner splits the task, each part is built and reviewed in a worktree and merged, and the whole is verified.
mode: team
needsTask: true
nodes:
  - {id: start, kind: start}
  - id: plan
    role: Planner
    readOnly: true
    instructions: |
      Read the code, then split the task into parts that separate developers can build and test at the same time.
      Prefer few parts, each with files of its own. A small task is one part. Where parts share an interface, make it
      a part that the others come after. In each part's task, name its files, its behaviour and how to test it.
      Put the decisions that all parts must follow in your details.
  - id: build
    kind: team
    role: Build
    each: plan
    parallel: 6
    # Add `review: true` to see and edit the parts before any is built.
    team:
      name: Build one part
      mode: team
      nodes:
        - {id: start, kind: start}
        # The project's check runs on each merged result, so a part need not pass it alone.
        - id: dev
          role: Developer
          instructions: |
            Implement your item in the style of the code around it, and add or update tests for what you change.
            Run the tests that concern it before you hand over, and tell the reviewer how to try the change.
            If the work comes back, deal with every point that was raised.
        - id: review
          role: Reviewer
          readOnly: true
          instructions: |
            Verify that the change does what the item asks. Read the diff, run its tests, and try it yourself.
            The other items are built elsewhere, so what they are to bring is no fault here.
            Report approved: true only if the item is fully met and breaks nothing. Otherwise report approved: false,
            and list each fault with the way to reproduce it. Matters of taste are risks, not faults.
        - {id: end, kind: end}
      edges:
        - {from: start, to: dev}
        - {from: dev, to: review}
        - {from: review, to: dev, when: {approved: false}}
        - {from: review, to: end, when: {approved: true}}
  - id: verify
    role: Verifier
    readOnly: true
    instructions: |
      Verify that the merged parts together do the whole task. Run the project's tests and try the behaviour yourself.
      Look for what falls between the parts: places that no part covered, parts that disagree, and logic built twice.
      Report verified: true only if the task is fully met. Otherwise report verified: false, and list each fault with
      the way to reproduce it.
  - id: mend
    role: Integrator
    check: true
    instructions: |
      Mend every fault that the verifier found in the merged work, with tests, and change nothing else.
  - {id: end, kind: end}
edges:
  - {from: start, to: plan}
  - {from: plan, to: build}
  - {from: build, to: verify}
  - {from: verify, to: mend, when: {verified: false}}
  - {from: mend, to: verify}
  - {from: verify, to: end, when: {verified: true}}
