"""The program behind the `scripted` provider. It uses the standard library alone, so that it starts at once."""
