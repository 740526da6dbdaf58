"""Tickets and triggers. None of this is imported until it is used, so that the service starts no later for it."""
