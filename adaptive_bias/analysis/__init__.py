"""What to report in place of the raw means of a real log."""
