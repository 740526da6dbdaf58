"""What every surface does with teams."""
