"""Settings, team files and history."""
