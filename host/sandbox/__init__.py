"""Running a command under a policy, with Anthropic's sandbox runtime. The supervisor imports this, so it is empty."""
