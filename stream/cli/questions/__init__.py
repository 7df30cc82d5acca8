"""Commands that ask something of results, in a file or a log."""
