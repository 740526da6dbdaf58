"""What agents call, and what their consoles report."""
