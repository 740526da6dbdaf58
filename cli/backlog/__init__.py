"""Commands about tickets and triggers."""
