name: Demo (scripted agents)
mode: team
nodes:
  - {id: start, kind: start}
  - id: dev
    role: Developer
    provider: scripted
    instructions: Implement the task.
    check: sh test.sh
    script:
      - seconds: 1
        run: echo '[ "$1" = --verbose ] && echo "greeting the world"; echo helo' > greet.sh
        summary: I added --verbose to greet.sh, and I am sure that the tests pass.
      - seconds: 1
        run: echo '[ "$1" = --verbose ] && echo "greeting the world"; echo hello' > greet.sh
        summary: The check caught my typo in the greeting, which I have mended.
      - seconds: 1
        run: echo 'Pass --verbose to hear what it is doing.' >> README.md
        summary: The README now tells users about --verbose, as QA asked.
  - id: qa
    role: QA
    provider: scripted
    readOnly: true
    instructions: Verify the work, and report qaPassed.
    script:
      - {seconds: 1, flags: {qaPassed: false}, summary: "The flag works, but the README does not mention it."}
      - {seconds: 1, flags: {qaPassed: true}, summary: "The flag works, and the README now describes it."}
  - {id: ship, kind: wait, question: "Ship it?"}
  - {id: end, kind: end}
edges:
  - {from: start, to: dev}
  - {from: dev, to: qa, when: {checkPassed: true}}
  - {from: dev, to: dev, when: {checkPassed: false}}
  - {from: qa, to: dev, when: {qaPassed: false}}
  - {from: qa, to: ship, when: {qaPassed: true}}
  - {from: ship, to: end}
