"""Other machines: those on the same Temporal namespace, and SSH hosts.

A run belongs to one machine, and only that machine's own routes answer for it. `streams` carries a request or a
WebSocket to those routes as a series of exchanges, over `ssh_transport` or `temporal_transport`. Neither opens a port.
What can be done while the owner is offline goes through `namespace`, or waits in `outbox`.
"""
