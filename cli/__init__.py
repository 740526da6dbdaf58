"""Commands: a thin client of the API that starts fast."""
