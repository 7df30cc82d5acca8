"""The Faust workers."""
