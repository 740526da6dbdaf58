"""The policy for a command, from what is found on this machine."""
