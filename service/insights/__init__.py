"""Keeping the tallies of runs, and answering from them."""
