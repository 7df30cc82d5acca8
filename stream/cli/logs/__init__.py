"""Commands that write to a log, follow it or run on it."""
