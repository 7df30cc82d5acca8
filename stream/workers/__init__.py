"""What drives a ledger from a log: rating, valuing and their metrics."""
