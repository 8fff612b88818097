"""The commands, one file per verb, and what they print."""
