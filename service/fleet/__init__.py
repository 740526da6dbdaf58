"""Other machines: those on the same Temporal namespace, and SSH hosts.

A run belongs to one machine, and only that machine's own routes answer for it. `streams` carries a request or a
WebSocket to those routes as a series of exchanges. Two wires carry exchanges, and neither opens a port: `ssh` and
`switchboard`. What can be done while the owner is away goes through `namespace`, or waits in `outbox`.
"""
