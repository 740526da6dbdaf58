name: Audit
description: Read-only auditors review many files or areas at once, then a verifier confirms and ranks the findings.
mode: team
needsTask: true
inputs:
  area: {description: The part of the project to audit, default: the whole project}
nodes:
  - {id: start, kind: start}
  - id: survey
    role: Surveyor
    readOnly: true
    instructions: |
      The task says what to look for, in {{inputs.area}}. Do not look for it yourself.
      Split that code into files or areas that one auditor can read closely, so that together they cover all of it
      that matters to the task. Leave out generated and vendored code. In each item's task, name its files.
      In your details, say what was left out and why.
  - id: review
    kind: team
    role: Audit
    each: survey
    parallel: 8
    keep: none
    team:
      name: Audit one area
      nodes:
        - {id: start, kind: start}
        - id: auditor
          role: Auditor
          readOnly: true
          instructions: |
            Read your item's files closely for what the whole task asks about, and follow calls out of them as needed.
            In your details, give each finding with its file and line, its effect, the evidence and a fix.
            Finding nothing is a good result: then say what you examined.
        - {id: end, kind: end}
      edges:
        - {from: start, to: auditor}
        - {from: auditor, to: end}
  - id: rank
    role: Verifier
    readOnly: true
    instructions: |
      Try to disprove each finding: read the code yourself, and reproduce it where you can. Merge duplicates.
      In your details, list those that hold, the most serious first, each with its file and line, its effect, how you
      confirmed it and a fix. Then list those that you rejected, each with the reason, and any area that was not audited.
  - {id: end, kind: end}
edges:
  - {from: start, to: survey}
  - {from: survey, to: review}
  - {from: review, to: rank}
  - {from: rank, to: end}
