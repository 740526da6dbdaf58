"""The operations that every surface shares, and the worker."""
