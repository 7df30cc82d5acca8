"""Publishing to a log, repairing it and exporting it."""
