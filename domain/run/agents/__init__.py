"""Which agent plays a step, what it is sent, and what its console's events mean."""
