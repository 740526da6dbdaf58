"""The fault campaign. docs/recovery.md says what it does and how it counts."""
