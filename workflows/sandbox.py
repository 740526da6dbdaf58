"""Temporal's sandbox, which keeps workflow code deterministic."""

from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

# The domain is loaded once for all runs: import-linter keeps it from the clock and from I/O. Activities are only named.
RUNNER = SandboxedWorkflowRunner(
    SandboxRestrictions.default.with_passthrough_modules("teamrun.domain", "teamrun.activities")
)
