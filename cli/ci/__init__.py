"""`teamrun run --ci`."""
