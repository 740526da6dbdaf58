"""Temporal workflows: signals in, activities out."""
