"""The files through which a supervisor and its owner talk."""

SPEC = "spec.json"
"""The policy and the runtime's folder."""
REPORTS = "reports"
"""A file or a FIFO, with a line of JSON for each `started` and `refused`."""
ORDERS = "orders"
"""A FIFO that only a console has, with a line of JSON for each new list of `hosts` and `ports`."""
NOT_STARTED = 125
"""The supervisor's exit code when the command never ran."""
