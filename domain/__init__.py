"""Teams and the rules of a run. No clock, I/O or Temporal."""
