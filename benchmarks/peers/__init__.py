"""The rating job as one would write it on other stream processors: `MODULE SERVERS PREFIX`.

Each publishes our `rating-changed` and `forecast` events for every result, and skips other events.
None validates its input, keeps a history or a table, joins feeds or accepts a correction.
"""
