"""The rules of a run: `machine.step(state, event, now)` changes the state and returns what must be done.

A run is a tree of *scopes*, and each scope that is open has one *visit*, an entry into one node. An event changes what
is known: a completion, an answer, a console's state, a command's result. Then the consequences are drawn from the state
alone, until nothing changes: visits advance, agents are launched, texts are sent. No rule remembers that it has yet to
act, so the order of events cannot make a run forget a step. The status and the stalls are derived too.
"""
