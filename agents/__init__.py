"""Adapters for the agent CLIs: how each is launched and written to, and what its hooks and reports say."""
