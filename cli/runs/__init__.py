"""Commands that start, show and control runs."""
