"""The bridge to CLIs that only have a terminal: it runs the command once for each turn."""
