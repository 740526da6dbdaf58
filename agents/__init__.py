"""What each agent CLI means."""
