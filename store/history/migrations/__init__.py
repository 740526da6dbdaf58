"""Alembic's scripts, one for each change to the schema."""
