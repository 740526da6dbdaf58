"""The fault campaign: `make faults` strikes scripted agents 250 times, and real CLIs 50 times.

Each chunk of 25 faults has a fresh home with three runs at once, in the sandbox. It kills an agent or a program of its
sandbox nine times, the service and Temporal four times each, and the host and everything twice each. It freezes one or
all programs three times for up to 2 s, and everything once past the 10 s heartbeat. One fault in five does not wait for
recovery from the last. The seed fixes the order and the pauses, but not what each fault interrupts.

The runs:

- Two loop through a failing check, wait for a person, fan out, ask a question, loop back, send eight messages and leave
  two detached processes. With `--real`, Claude Code and Codex play two roles and take all the agent kills, against a
  model that knows only the conversation that it is sent.
- The third, always with scripted agents, splits into five items: two conflict, two are red only together, and one comes
  after another. It is then merged into a branch that has got a conflicting commit meanwhile.
- Beside those, one run at a time is cancelled, rewound or told two things, most often just as its check ends.

The violations, and what each is counted from:

- A lost or repeated brief, answer or message: what each agent heard, in a scripted agent's log or a real CLI's last
  request. A text fetched with `team_get_context` counts as heard.
- A lost or repeated demand: the developer and QA must each hear it once, and the run must pass.
- A lost conversation: a scripted agent with two logs, or a real CLI's missing texts.
- A repeated check: twice in a cycle under one host.
- An orphan process or worktree: the descendants of the campaign, which is a subreaper, and `git worktree list`, after
  each Finish, each chunk and `teamrun stop`.
- A placeholder: what a sandbox has left in the project after each Finish, and in the home after each chunk.
- A wrong way after a rewind: its briefs' cycles, its path and its files.
- A lost or repeated item or merge: the items' first briefs, the timeline's merges, and the branch's files and reflog.
- A red tip: each commit in the branch's reflog.
- Needing help: a refused request, or a run that stands still for 100 s after the last fault.

`--races` adds runs that split, 50 by default. Each gets two to six random controls or commits on main, each just after
a random kind of timeline entry. Two in five are then cancelled, and the others are seen through to a merge. A server
error counts as a violation there, and so does a commit of teamrun's on main whose files the check never passed on.

A violation exits 1 and keeps the chunk's folder. `--tally FILE` adds up several invocations.
"""
