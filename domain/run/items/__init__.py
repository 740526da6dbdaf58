"""The items of a team step: starting them, merging or judging their work, and what is left of them."""
