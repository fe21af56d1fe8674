"""Whether a difference between variants or experiments is real."""
