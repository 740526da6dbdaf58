"""What the two bridges share. A bridge is the console of a CLI whose own interface teamrun cannot drive."""
