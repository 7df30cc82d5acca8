"""What a ledger keeps so that a read need not pass over a whole pool."""
