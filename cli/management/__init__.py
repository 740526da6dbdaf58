"""The management tools: what any agent may do with teams and runs, as a client of the same operations."""
