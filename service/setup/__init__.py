"""Finding and trying a project's test and set-up commands. It needs no service."""
