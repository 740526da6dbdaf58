"""The bridge to CLIs that speak the Agent Client Protocol."""
