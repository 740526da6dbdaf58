"""Work that waits for a run: tickets, and the triggers that start runs by themselves."""
