"""Everything a run does to the machine."""
