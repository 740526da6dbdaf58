"""`teamrun init`."""
