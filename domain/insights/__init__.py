"""What past runs add up to: their tallies, the statistics and the digest."""
