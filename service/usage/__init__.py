"""Tokens, cost and usage limits."""
