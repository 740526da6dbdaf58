"""The process that owns every child process, and its client."""
