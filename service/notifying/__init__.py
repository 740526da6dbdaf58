"""Telling a person that a run needs them. It only watches runs, so nothing here can hold one up."""
