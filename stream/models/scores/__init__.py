"""The chances of scores, before a match and while it is in play."""
