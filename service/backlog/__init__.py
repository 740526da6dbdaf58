"""Tickets and triggers."""
