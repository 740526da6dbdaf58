"""The connection to Temporal, the embedded server, and keeping workflows in step with the history."""
