"""What a view reads out of a ledger."""
