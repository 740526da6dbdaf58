"""Run teams of coding agents along a graph, durably."""
