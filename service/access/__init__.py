"""Logging in, and access from beyond loopback."""
