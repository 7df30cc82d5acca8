"""Copies of a ledger on disk, which spare a process most of a long log."""
