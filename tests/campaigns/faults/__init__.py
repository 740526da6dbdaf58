"""The fault campaign. docs/architecture.md says what it does and how it counts."""
